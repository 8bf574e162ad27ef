// Float arithmetic. Its operations are functions, because the operators on a C compute in double.
// As in double, no product is fused, so both back ends give the same bits.
#pragma once

#include <mvreduce/detail/numeric/math.hpp>

namespace mvr::math::single {

MVR_INLINE float narrowed(float x) { return x; }
MVR_INLINE C narrowed(C x) { return x; }
MVR_INLINE float narrowed(double x) { return static_cast<float>(rounded_to_float(x)); }
MVR_INLINE C narrowed(Z x) { return {narrowed(x.re), narrowed(x.im)}; }

MVR_INLINE float multiply(float a, float b) {
#ifdef __CUDA_ARCH__
  return __fmul_rn(a, b);
#else
  return static_cast<float>(MVR_UNFUSED_ON_CPU(a * b));
#endif
}
MVR_INLINE C multiply(C a, float b) { return {multiply(a.re, b), multiply(a.im, b)}; }
MVR_INLINE C multiply(float a, C b) { return multiply(b, a); }
MVR_INLINE C multiply(C a, C b) {
  return {multiply(a.re, b.re) - multiply(a.im, b.im), multiply(a.re, b.im) + multiply(a.im, b.re)};
}

MVR_INLINE C negative(C x) { return {-x.re, -x.im}; }
MVR_INLINE C add(C a, C b) { return {a.re + b.re, a.im + b.im}; }
MVR_INLINE C add(C a, float b) { return {a.re + b, a.im}; }
MVR_INLINE C add(float a, C b) { return {a + b.re, b.im}; }
MVR_INLINE C subtract(C a, C b) { return {a.re - b.re, a.im - b.im}; }
MVR_INLINE C subtract(C a, float b) { return {a.re - b, a.im}; }
MVR_INLINE C subtract(float a, C b) { return {a - b.re, 0.0F - b.im}; }

MVR_INLINE C divide(C a, float b) { return {a.re / b, a.im / b}; }
template <class T>
MVR_INLINE C divide(T a, C b) {
  return narrowed(widened(a) / widened(b));
}

MVR_INLINE float real(C x) { return x.re; }
MVR_INLINE float imag(C x) { return x.im; }
MVR_INLINE C conjugate(C x) { return {x.re, -x.im}; }
MVR_INLINE C with_real(C x, float part) { return {part, x.im}; }
MVR_INLINE C with_imag(C x, float part) { return {x.re, part}; }
MVR_INLINE C where(bool condition, C chosen, C other) {
  return {condition ? chosen.re : other.re, condition ? chosen.im : other.im};
}

MVR_INLINE float abs2(float x) { return multiply(x, x); }
MVR_INLINE float abs2(C x) { return abs2(x.re) + abs2(x.im); }

// The correctly rounded root of a value that is 0, at least 2^-102, or NaN. On the GPU std::sqrt
// branches for smaller ones, and that keeps a thread from working on several roots at once.
MVR_INLINE float root_of_large(float x) {
#ifdef __CUDA_ARCH__
  const float reciprocal = rsqrtf(x), rough = multiply(x, reciprocal);
  const float root = __fmaf_rn(__fmaf_rn(-rough, rough, x), multiply(reciprocal, 0.5F), rough);
  return std::isnan(root) ? x : root;  // 0 and infinity are their own roots
#else
  return std::sqrt(x);
#endif
}

MVR_INLINE float absolute(float x) { return std::fabs(x); }
// As math::hypot, with the scales that suit a float.
MVR_INLINE float absolute(C x) {
  const float size = std::fabs(x.re) + std::fabs(x.im);
  const float scale = size > 0x1p40F ? 0x1p-90F : size < 0x1p-40F ? 0x1p100F : 1.0F;
  const float unscale = size > 0x1p40F ? 0x1p90F : size < 0x1p-40F ? 0x1p-100F : 1.0F;
  return multiply(root_of_large(abs2(multiply(x, scale))), unscale);
}
// For a value whose square is known to be in range.
MVR_INLINE float unscaled_absolute(C x) { return std::sqrt(abs2(x)); }

}  // namespace mvr::math::single
