// Adds an array of terms, which it may change, to a reducer. The common ones have vector loops.
#pragma once

#include <mvreduce/context.h>
#include <mvreduce/detail/numeric/reducers.hpp>
#include <mvreduce/detail/abi/cpu.hpp>

#include <cstdint>
#include <type_traits>

namespace mvr::cpu {

template <class Reducer, class T>
MVR_INLINE void fold_in_order(Reducer &reducer, const T *terms, int length) {
  Reducer local = reducer;  // which the terms cannot alias
  for (int i = 0; i < length; ++i) local.add(terms[i]);
  reducer = local;
}

template <class Reducer, class T>
MVR_INLINE void fold(Reducer &reducer, T *terms, int length) {
  fold_in_order(reducer, terms, length);
}

MVR_API void fold(reducers::PlainNorm &norm, double *terms, int length);
MVR_API void fold(reducers::PlainVariance &variance, double *terms, int length);
MVR_API void fold(reducers::BinnedSum &sum, double *terms, int length);
MVR_API void fold(reducers::ComplexSum<reducers::BinnedSum> &sum, math::Z *terms, int length);
MVR_API void fold(reducers::BinnedNorm &norm, double *terms, int length);
MVR_API void fold(reducers::BinnedVariance &variance, double *terms, int length);
MVR_API double extreme_of(bool wants_largest, const double *terms, int length);

inline void fold(reducers::PlainNorm &norm, math::Z *terms, int length) {
  fold(norm, &terms->re, 2 * length);
}

inline void fold(reducers::BinnedNorm &norm, math::Z *terms, int length) {
  fold(norm, &terms->re, 2 * length);
}

template <class T>
MVR_INLINE void fold(reducers::RootOfSquares<reducers::BinnedSum> &norm, T *terms, int length) {
  double squares[window_elements];
  for (int i = 0; i < length; ++i) squares[i] = math::abs2(terms[i]);
  fold(norm.squares, squares, length);
}

template <class T, bool Largest>
MVR_INLINE void fold(reducers::Extreme<T, Largest> &extreme, double *terms, int length) {
  extreme.add(extreme_of(Largest, terms, length));
}

template <class T, bool Largest, class Term>
MVR_INLINE void fold(reducers::ArgExtreme<T, Largest> &arg, Term *terms, int length,
                     std::int64_t first) {
  reducers::Extreme<T, Largest> extreme;
  fold(extreme, terms, length);
  if (arg.index >= 0 && !arg.beats(extreme.best, arg.best)) return;
  int i = 0;
  while (arg.beats(extreme.best, static_cast<T>(terms[i]))) ++i;
  arg.add(terms[i], first + i);
}

}  // namespace mvr::cpu
