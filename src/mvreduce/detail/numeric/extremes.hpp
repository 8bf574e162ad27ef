// The largest or smallest term, and where it is. NaN wins. -0 is less than +0 as a value, but the
// two are equals for an index.
//
// They keep it as a T: a float, if the generator knows that each term is one, since that is
// quicker.
#pragma once

#include <mvreduce/detail/numeric/math.hpp>

namespace mvr::reducers {

template <class T, bool Largest>
struct Extreme {
  using Term = decltype(math::widened(T{}));

  T best = identity();

  MVR_INLINE void add(Term term) { keep(static_cast<T>(term)); }
  MVR_INLINE void merge(const Extreme &later) { keep(later.best); }
  [[nodiscard]] MVR_INLINE Term value() const { return best; }

  MVR_INLINE static constexpr T identity() {
    if constexpr (std::is_integral_v<T>) {
      return Largest ? math::min_integer : math::greatest_integer;
    } else {
      return static_cast<T>(Largest ? -math::infinity : math::infinity);
    }
  }

 private:
  MVR_INLINE void keep(T term) {
    best = Largest ? math::maximum(best, term) : math::minimum(best, term);
  }
};

// The first of equals, or -1 if there are no terms.
template <class T, bool Largest>
struct ArgExtreme {
  using Term = decltype(math::widened(T{}));

  std::int64_t index = -1;
  T best = 0;

  // Terms come in the order of their indices.
  MVR_INLINE void add(Term term, std::int64_t at) {
    keep_if((index < 0) | beats(static_cast<T>(term), best), static_cast<T>(term), at);
  }
  MVR_INLINE void merge(const ArgExtreme &other) {
    const bool is_better = beats(other.best, best), is_worse = beats(best, other.best);
    const bool wins = is_better | (!is_worse & (other.index < index));
    keep_if((other.index >= 0) & ((index < 0) | wins), other.best, other.index);
  }
  // Accounts for `terms` that come before all of these.
  MVR_INLINE void shift(std::int64_t terms) { index += index < 0 ? 0 : terms; }
  [[nodiscard]] MVR_INLINE std::int64_t value() const { return index; }

  MVR_INLINE static bool beats(T a, T b) {
    return !(Largest ? a <= b : a >= b) & (b == b);  // NOLINT(misc-redundant-expression)
  }

 private:
  MVR_INLINE void keep_if(bool wanted, T term, std::int64_t at) {
    best = wanted ? term : best;
    index = wanted ? at : index;
  }
};

template <class T>
using Max = Extreme<T, true>;
template <class T>
using Min = Extreme<T, false>;
template <class T>
using ArgMax = ArgExtreme<T, true>;
template <class T>
using ArgMin = ArgExtreme<T, false>;

}  // namespace mvr::reducers
