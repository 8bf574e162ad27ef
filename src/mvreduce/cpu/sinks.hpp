// Where the terms of one chunk go on their way to a reducer, so that the loop that makes them has
// no dependence from one element to the next. The order of additions depends only on the length.
#pragma once

#include <mvreduce/context.h>
#include <mvreduce/core/reducers.hpp>
#include <mvreduce/cpu/task.hpp>

#include <cstddef>
#include <type_traits>

namespace mvr::cpu {

// Elements come in runs of this many, and what is left over comes one by one.
inline constexpr int run_elements = 16;
struct Leftover {};

template <class Reducer, class T>
MVR_INLINE void fold_in_order(Reducer &reducer, const T *terms, int length) {
  Reducer local = reducer;  // which the terms cannot alias
  for (int i = 0; i < length; ++i) local.add(terms[i]);
  reducer = local;
}

template <class Reducer, class T>
void fold(Reducer &reducer, const T *terms, int length) {
  fold_in_order(reducer, terms, length);
}

// These have vector loops of their own.
MVR_API void fold(reducers::Max<double> &max, const double *terms, int length);
MVR_API void fold(reducers::Min<double> &min, const double *terms, int length);
MVR_API void fold(reducers::Norm<reducers::PlainSum> &norm, const double *terms, int length);

inline void fold(reducers::Norm<reducers::PlainSum> &norm, const math::Z *terms, int length) {
  fold(norm, &terms->re, 2 * length);
}

// Keeps the terms, to be folded afterwards.
template <class T>
struct Stored {
  alignas(64) T terms[window_elements];

  template <class Lane>
  MVR_INLINE void put(std::ptrdiff_t i, Lane /*lane*/, T term) {
    if constexpr (std::is_class_v<T>) {  // GCC vectorises the parts, but not a copy of the whole
      terms[i].re = term.re;
      terms[i].im = term.im;
    } else {
      terms[i] = term;
    }
  }

  template <class Reducer>
  MVR_INLINE void flush(Reducer &reducer, int length) const {
    fold(reducer, terms, length);
  }
};

// Adds each term to the lane of its place in the run, which the compiler keeps in vector registers.
template <class Reducer>
struct InLanes {
  Reducer lanes[run_elements], leftovers;

  template <class T>
  MVR_INLINE void put(std::ptrdiff_t /*i*/, std::ptrdiff_t lane, T term) {
    lanes[lane].add(term);
  }
  template <class T>
  MVR_INLINE void put(std::ptrdiff_t /*i*/, Leftover /*lane*/, T term) {
    leftovers.add(term);
  }

  MVR_INLINE void flush(Reducer &reducer, int length) {
    if (length >= run_elements) {
      for (int i = 0; i < 4; ++i) {
        lanes[i].merge(lanes[i + 8]);
        lanes[i + 4].merge(lanes[i + 12]);
        lanes[i].merge(lanes[i + 4]);
        leftovers.merge(lanes[i]);
      }
    }
    reducer.merge(leftovers);
  }
};

template <class Reducer, class T>
using Sink =
    std::conditional_t<std::is_same_v<Reducer, reducers::PlainSum> ||
                           std::is_same_v<Reducer, reducers::ComplexSum<reducers::PlainSum>> ||
                           std::is_same_v<Reducer, reducers::UnscaledNorm<reducers::PlainSum>>,
                       InLanes<Reducer>, Stored<T>>;

}  // namespace mvr::cpu
