// The sums of the default mode: the quickest, and dependent on the order of their terms.
#pragma once

#include <mvreduce/detail/numeric/math.hpp>

namespace mvr::reducers {

template <class T>
struct RunningSum {
  T sum = 0;

  MVR_INLINE void add(T term) { sum = math::add(sum, term); }
  MVR_INLINE void merge(const RunningSum &later) { add(later.sum); }
  [[nodiscard]] MVR_INLINE T value() const { return sum; }
};

using PlainSum = RunningSum<double>;

// The squares are summed at three scales, powers of two, and the end takes a sum that has neither
// overflowed nor lost its largest terms. This needs one pass, no division and no comparison.
struct PlainNorm {
  static constexpr double up = 0x1p600, down = 0x1p-600;

  double large = 0, middle = 0, small = 0;

  MVR_INLINE void add(double term) {
    large += MVR_UNFUSED_ON_CPU((term * down) * (term * down));
    middle += MVR_UNFUSED_ON_CPU(term * term);
    small += MVR_UNFUSED_ON_CPU((term * up) * (term * up));
  }
  MVR_INLINE void add(math::Z term) {
    add(term.re);
    add(term.im);
  }
  // Takes a plain sum of squares if it is in the range where none of them has overflowed, and any
  // that underflowed were too small to count. Otherwise the terms must be added one by one.
  [[nodiscard]] MVR_INLINE bool add_squares(double squares) {
    const bool is_in_range = squares > 0x1p-600 && squares < 0x1p900;
    if (!is_in_range) return false;
    middle += squares;  // which rules out `small`, and would be lost in `large`
    return true;
  }
  MVR_INLINE void merge(const PlainNorm &later) {
    large += later.large;
    middle += later.middle;
    small += later.small;
  }
  [[nodiscard]] MVR_INLINE double value() const {
    double squares = middle;
    double scale = 1;
    if (squares == math::infinity) {
      squares = large;
      scale = up;
    } else if (squares < 0x1p-700) {
      squares = small;
      scale = down;
    }
    return math::sqrt(squares) * scale;
  }
};

// Sums the distances from a pivot, and their squares. The pivot starts as the first term, and a
// merge keeps the one that lies nearer the mean, so an offset cancels without any division.
struct PlainVariance {
  double pivot = 0, sum = 0, squares = 0;
  std::int64_t count = 0;

  MVR_INLINE void add(double term) {
    if (count < 0) __builtin_unreachable();  // so only a tile's first term can be the first of all
    if (count++ == 0) pivot = term;
    const double distance = term - pivot;
    sum += distance;
    squares += MVR_UNFUSED_ON_CPU(distance * distance);
  }

  MVR_INLINE void merge(const PlainVariance &later) {
    const PlainVariance ours = joined(later), theirs = later.joined(*this);
    const bool moves = theirs.squares < ours.squares || count == 0;
    pivot = moves ? theirs.pivot : ours.pivot;
    sum = moves ? theirs.sum : ours.sum;
    squares = moves ? theirs.squares : ours.squares;
    count = ours.count;
  }

  [[nodiscard]] MVR_INLINE double value() const {
    if (squares == math::infinity && math::isfinite(sum)) return squares;
    const auto n = static_cast<double>(count);
    return math::maximum((squares - MVR_UNFUSED_ON_CPU(sum * (sum / n))) / n, 0.0);
  }

 private:
  // Both, about this one's pivot.
  [[nodiscard]] MVR_INLINE PlainVariance joined(const PlainVariance &other) const {
    const double gap = other.pivot - pivot;
    const double moved = other.sum + MVR_UNFUSED_ON_CPU(static_cast<double>(other.count) * gap);
    return {pivot, sum + moved,
            squares + other.squares + MVR_UNFUSED_ON_CPU(gap * (other.sum + moved)),
            count + other.count};
  }
};

}  // namespace mvr::reducers
