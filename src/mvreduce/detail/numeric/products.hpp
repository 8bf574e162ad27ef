// Sums of products within a site.
#pragma once

#include <mvreduce/detail/numeric/complex.hpp>

namespace mvr::math {

// What such a sum starts from. It is -0, which changes no term.
template <class T>
MVR_INLINE T no_terms() {
  if constexpr (std::is_class_v<T>) {
    return {-0.0F, -0.0F};
  } else {
    return -0.0F;
  }
}

// sum + a b, by fused multiply-adds. IEEE defines those, so both back ends give the same bits.
MVR_INLINE double multiply_add(double sum, double a, double b) { return ::fma(a, b, sum); }
MVR_INLINE float multiply_add(float sum, float a, float b) { return ::fmaf(a, b, sum); }
template <class T>
MVR_INLINE Complex<T> multiply_add(Complex<T> sum, T a, Complex<T> b) {
  return {multiply_add(sum.re, a, b.re), multiply_add(sum.im, a, b.im)};
}
template <class T>
MVR_INLINE Complex<T> multiply_add(Complex<T> sum, Complex<T> a, T b) {
  return multiply_add(sum, b, a);
}
template <class T>
MVR_INLINE Complex<T> multiply_add(Complex<T> sum, Complex<T> a, Complex<T> b) {
  return multiply_add(multiply_add(sum, a.re, b), a.im, Complex<T>{-b.im, b.re});
}

}  // namespace mvr::math
