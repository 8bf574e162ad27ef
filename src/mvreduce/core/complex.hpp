// Complex numbers for both back ends. Neither std::complex nor CCCL's will do: one is not for the
// device, the other is absent without CUDA, and their products check for NaN at every element.
#pragma once

#include <cmath>

#ifdef __CUDACC__
#define MVR_INLINE __host__ __device__ __forceinline__
#else
#define MVR_INLINE __attribute__((always_inline)) inline
#endif

namespace mvr::math {

template <class T>
struct Complex {
  T re, im;

  template <class U>
  MVR_INLINE operator Complex<U>() const {
    return {static_cast<U>(re), static_cast<U>(im)};
  }
};

using C = Complex<float>;
using Z = Complex<double>;

// All arithmetic is in double: a C converts.
MVR_INLINE Z operator-(Z a) { return {-a.re, -a.im}; }
MVR_INLINE Z operator+(Z a, Z b) { return {a.re + b.re, a.im + b.im}; }
MVR_INLINE Z operator+(Z a, double b) { return {a.re + b, a.im}; }
MVR_INLINE Z operator+(double a, Z b) { return {a + b.re, b.im}; }
MVR_INLINE Z operator-(Z a, Z b) { return {a.re - b.re, a.im - b.im}; }
MVR_INLINE Z operator-(Z a, double b) { return {a.re - b, a.im}; }
MVR_INLINE Z operator-(double a, Z b) { return {a - b.re, 0.0 - b.im}; }
MVR_INLINE Z operator*(Z a, double b) { return {a.re * b, a.im * b}; }
MVR_INLINE Z operator*(double a, Z b) { return {a * b.re, a * b.im}; }
MVR_INLINE Z operator*(Z a, Z b) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }
MVR_INLINE Z operator/(Z a, double b) { return {a.re / b, a.im / b}; }
MVR_INLINE bool operator==(Z a, Z b) { return a.re == b.re && a.im == b.im; }
MVR_INLINE bool operator!=(Z a, Z b) { return !(a == b); }

// Smith's method, which does not square the divisor.
MVR_INLINE Z operator/(Z a, Z b) {
  if (std::fabs(b.re) < std::fabs(b.im)) {
    a = {a.im, -a.re};
    b = {b.im, -b.re};
  }
  const double ratio = b.im == 0 ? 0.0 : b.im / b.re;
  const Z turned = b.im == 0 ? a : Z{a.re + a.im * ratio, a.im - a.re * ratio};
  return turned / (b.re + b.im * ratio);
}

MVR_INLINE Z operator/(double a, Z b) { return Z{a, 0} / b; }

template <class T>
MVR_INLINE Complex<T> &operator+=(Complex<T> &a, Z b) {
  return a = a + b;
}

}  // namespace mvr::math
