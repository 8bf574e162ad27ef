// Accumulators. Each starts at its identity, and has add(term), merge(later) and value().
// They are plain data, so that shuffles and scratch memory can carry them as words.
#pragma once

#include <mvreduce/core/math.hpp>

#include <cstdint>
#include <type_traits>

namespace mvr::reducers {

// A Summation is how doubles are added up. Every floating sum below is made of them.
template <class T>
struct RunningSum {
  T sum = 0;

  MVR_INLINE void add(T term) { sum += term; }
  MVR_INLINE void merge(const RunningSum &later) { sum += later.sum; }
  [[nodiscard]] MVR_INLINE T value() const { return sum; }
};

using PlainSum = RunningSum<double>;

template <class Summation>
struct ComplexSum {
  Summation re, im;

  MVR_INLINE void add(math::Z term) {
    re.add(term.re);
    im.add(term.im);
  }
  MVR_INLINE void merge(const ComplexSum &later) {
    re.merge(later.re);
    im.merge(later.im);
  }
  [[nodiscard]] MVR_INLINE math::Z value() const { return {re.value(), im.value()}; }
};

template <class T, class Summation>
using Sum =
    std::conditional_t<std::is_integral_v<T>, RunningSum<T>,
                       std::conditional_t<std::is_class_v<T>, ComplexSum<Summation>, Summation>>;

template <class T, bool Largest>
struct Extreme {
  T best = identity();

  MVR_INLINE void add(T term) {
    best = Largest ? math::maximum(best, term) : math::minimum(best, term);
  }
  MVR_INLINE void merge(const Extreme &later) { add(later.best); }
  // Which zero was met first depends on the order, and adding 0 makes either +0.
  [[nodiscard]] MVR_INLINE T value() const { return best + 0; }

  MVR_INLINE static constexpr T identity() {
    if constexpr (std::is_integral_v<T>) {
      return Largest ? INT64_MIN : INT64_MAX;
    } else {
      return Largest ? -math::infinity : math::infinity;
    }
  }
};

template <class T>
using Max = Extreme<T, true>;
template <class T>
using Min = Extreme<T, false>;

// The Euclidean norm of terms whose squares are known to be in range.
template <class Summation>
struct UnscaledNorm {
  Summation squares;

  template <class T>
  MVR_INLINE void add(T term) {
    squares.add(math::abs2(term));
  }
  MVR_INLINE void merge(const UnscaledNorm &later) { squares.merge(later.squares); }
  [[nodiscard]] MVR_INLINE double value() const { return math::sqrt(squares.value()); }
};

// The squares are summed at three scales, powers of two, and the end takes a sum that has neither
// overflowed nor lost its largest terms. This needs one pass, no division and no comparison.
template <class Summation>
struct Norm {
  static constexpr double up = 0x1p600, down = 0x1p-600;

  Summation large, middle, small;

  MVR_INLINE void add(double term) {
    large.add(math::abs2(term * down));
    middle.add(term * term);
    small.add(math::abs2(term * up));
  }
  MVR_INLINE void add(math::Z term) {
    add(term.re);
    add(term.im);
  }
  MVR_INLINE void merge(const Norm &later) {
    large.merge(later.large);
    middle.merge(later.middle);
    small.merge(later.small);
  }
  [[nodiscard]] MVR_INLINE double value() const {
    double squares = middle.value();
    double scale = 1;
    if (squares == math::infinity) {
      squares = large.value();
      scale = up;
    } else if (squares < 0x1p-700) {
      squares = small.value();
      scale = down;
    }
    return math::sqrt(squares) * scale;
  }
};

// A user's associative combiner.
template <class Combiner>
struct Fold {
  using T = decltype(Combiner::identity());

  T folded = Combiner::identity();

  MVR_INLINE void add(T term) { folded = Combiner::combine(folded, term); }
  MVR_INLINE void merge(const Fold &later) { add(later.folded); }
  [[nodiscard]] MVR_INLINE T value() const { return folded; }
};

}  // namespace mvr::reducers
