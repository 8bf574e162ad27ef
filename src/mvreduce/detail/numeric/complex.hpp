// Complex numbers for both back ends. Neither std::complex nor CCCL's will do: one is not for the
// device, the other is absent without CUDA, and their products check for NaN at every element.
#pragma once

#include <mvreduce/detail/numeric/portability.hpp>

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

// A product that nvcc never fuses into an addition. On the CPU, contraction.hpp sees to that.
MVR_INLINE double multiply(double a, double b) {
#ifdef __CUDA_ARCH__
  return __dmul_rn(a, b);
#else
  return a * b;
#endif
}

// All arithmetic is in double: a C converts.
MVR_INLINE Z operator-(Z a) { return {-a.re, -a.im}; }
MVR_INLINE Z operator+(Z a, Z b) { return {a.re + b.re, a.im + b.im}; }
MVR_INLINE Z operator+(Z a, double b) { return {a.re + b, a.im}; }
MVR_INLINE Z operator+(double a, Z b) { return {a + b.re, b.im}; }
MVR_INLINE Z operator-(Z a, Z b) { return {a.re - b.re, a.im - b.im}; }
MVR_INLINE Z operator-(Z a, double b) { return {a.re - b, a.im}; }
MVR_INLINE Z operator-(double a, Z b) { return {a - b.re, 0.0 - b.im}; }
MVR_INLINE Z operator*(Z a, double b) { return {multiply(a.re, b), multiply(a.im, b)}; }
MVR_INLINE Z operator*(double a, Z b) { return b * a; }
MVR_INLINE Z operator*(Z a, Z b) {
  return {multiply(a.re, b.re) - multiply(a.im, b.im), multiply(a.re, b.im) + multiply(a.im, b.re)};
}
MVR_INLINE Z multiply(Z a, Z b) { return a * b; }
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
  const Z turned = b.im == 0 ? a : a + Z{a.im, -a.re} * ratio;
  return turned / (b.re + multiply(b.im, ratio));
}

MVR_INLINE Z operator/(double a, Z b) { return Z{a, 0} / b; }

template <class T>
MVR_INLINE Complex<T> &operator+=(Complex<T> &a, Z b) {
  return a = a + b;
}

}  // namespace mvr::math
