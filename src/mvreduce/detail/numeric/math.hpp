// The functions that generated arithmetic calls. They have the names and meanings of NumPy's.
#pragma once

#include <mvreduce/detail/numeric/array_ops.hpp>
#include <mvreduce/detail/numeric/bits.hpp>
#include <mvreduce/detail/numeric/complex.hpp>

namespace mvr::math {

using Int = std::int64_t;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();

using std::ceil, std::copysign, std::floor, std::isfinite, std::isinf, std::isnan, std::sqrt;
using std::cos, std::cosh, std::sin, std::sinh, std::tan, std::tanh;
using std::exp, std::expm1, std::log, std::log10, std::log1p, std::log2;

// Conversions

template <class To, class From>
MVR_INLINE To to(From x) {
  if constexpr (std::is_class_v<To> && !std::is_class_v<From>) {
    return {static_cast<decltype(To::re)>(x), 0};
  } else {
    return static_cast<To>(x);
  }
}

MVR_INLINE double widened(double x) { return x; }
MVR_INLINE Z widened(Z x) { return x; }
template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
MVR_INLINE Int widened(T x) {
  return x;
}
MVR_INLINE double rounded_to_float(double x) {
#if __GNUC__ < 14 && !defined(__clang__) && !defined(__CUDACC__)
  // When it vectorises a pair of these, GCC cancels the two conversions unless something parts
  // them. The addition does, and changes only the sign of a zero.
  return std::copysign(static_cast<double>(static_cast<float>(x) + 0.0F), x);
#else
  return static_cast<float>(x);
#endif
}
MVR_INLINE Z rounded_to_float(Z x) { return {rounded_to_float(x.re), rounded_to_float(x.im)}; }

// A result's NaN has one pattern, whichever processor made it.
MVR_INLINE Int canonical(Int x) { return x; }
MVR_INLINE double canonical(double x) { return std::isnan(x) ? nan : x; }
MVR_INLINE Z canonical(Z x) { return {canonical(x.re), canonical(x.im)}; }

// Integers wrap around, as NumPy's do.

MVR_INLINE Int add(Int a, Int b) { return static_cast<Int>(static_cast<std::uint64_t>(a) + b); }
MVR_INLINE Int subtract(Int a, Int b) {
  return static_cast<Int>(static_cast<std::uint64_t>(a) - b);
}
MVR_INLINE Int multiply(Int a, Int b) {
  return static_cast<Int>(static_cast<std::uint64_t>(a) * b);
}
MVR_INLINE Int negative(Int x) { return subtract(0, x); }
MVR_INLINE double add(double a, double b) { return a + b; }

// Parts

template <class T>
MVR_INLINE T real(T x) {
  return x;
}
template <class T>
MVR_INLINE T imag(T /*x*/) {
  return 0;
}
template <class T>
MVR_INLINE T conjugate(T x) {
  return x;
}
template <class T>
MVR_INLINE T abs2(T x) {
  return multiply(x, x);
}
MVR_INLINE double real(Z x) { return x.re; }
MVR_INLINE double imag(Z x) { return x.im; }
MVR_INLINE Z conjugate(Z x) { return {x.re, -x.im}; }
MVR_INLINE double abs2(Z x) { return abs2(x.re) + abs2(x.im); }

// Made of correctly rounded operations, so that it is the same everywhere, and without branches,
// so that it vectorises. The C library's is neither. NaN wins over an infinity.
MVR_INLINE double hypot(double x, double y) {
  const double size = std::fabs(x) + std::fabs(y);
  const double scale = size > 0x1p480 ? 0x1p-600 : size < 0x1p-480 ? 0x1p600 : 1.0;
  const double unscale = size > 0x1p480 ? 0x1p600 : size < 0x1p-480 ? 0x1p-600 : 1.0;
  return multiply(std::sqrt(abs2(Z{x, y} * scale)), unscale);
}

MVR_INLINE Int absolute(Int x) { return x < 0 ? negative(x) : x; }
MVR_INLINE double absolute(double x) { return std::fabs(x); }
MVR_INLINE double absolute(Z x) { return hypot(x.re, x.im); }

// For a value whose square is known to be in range.
MVR_INLINE double unscaled_absolute(double x) { return std::fabs(x); }
MVR_INLINE double unscaled_absolute(Z x) { return std::sqrt(abs2(x)); }

// Choices

template <class T>
MVR_INLINE T where(bool condition, T chosen, T other) {
  return condition ? chosen : other;
}
MVR_INLINE Z where(bool condition, Z chosen, Z other) {
  return {condition ? chosen.re : other.re, condition ? chosen.im : other.im};
}

MVR_INLINE Int maximum(Int a, Int b) { return b > a ? b : a; }
MVR_INLINE Int minimum(Int a, Int b) { return b < a ? b : a; }
MVR_INLINE double maximum(double a, double b) { return b > a || b != b ? b : a; }
MVR_INLINE double minimum(double a, double b) { return b < a || b != b ? b : a; }
#if __CUDA_ARCH__ >= 800
// Each is one instruction, which cuda/arch/extremes.cuh supplies to the kernels that need it.
MVR_INLINE float maximum(float a, float b);
MVR_INLINE float minimum(float a, float b);
#else
MVR_INLINE float maximum(float a, float b) { return b > a || b != b ? b : a; }
MVR_INLINE float minimum(float a, float b) { return b < a || b != b ? b : a; }
#endif

template <class T>
MVR_INLINE T sign(T x) {
  return x > 0 ? 1 : x < 0 ? -1 : x + 0;
}

MVR_INLINE bool invert(bool x) { return !x; }
MVR_INLINE Int invert(Int x) { return ~x; }
MVR_INLINE bool isnan(Z x) { return std::isnan(x.re) || std::isnan(x.im); }
MVR_INLINE bool isinf(Z x) { return std::isinf(x.re) || std::isinf(x.im); }
MVR_INLINE bool isfinite(Z x) { return std::isfinite(x.re) && std::isfinite(x.im); }

// Division that rounds down. An integer divisor of 0 gives 0.

MVR_INLINE Int remainder(Int a, Int b) {
  const Int rest = b == 0 || b == -1 ? 0 : a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}
MVR_INLINE double remainder(double a, double b) {
  const double rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}
MVR_INLINE Int floor_divide(Int a, Int b) {
  if (b == 0 || b == -1) return multiply(a, b);
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}
MVR_INLINE double floor_divide(double a, double b) {
  return b == 0 ? a / b : std::rint((a - remainder(a, b)) / b);
}

// Transcendental functions

MVR_INLINE double arcsin(double x) { return std::asin(x); }
MVR_INLINE double arccos(double x) { return std::acos(x); }
MVR_INLINE double arctan(double x) { return std::atan(x); }
MVR_INLINE double arctan2(double y, double x) { return std::atan2(y, x); }
MVR_INLINE double power(double a, double b) { return std::pow(a, b); }

MVR_INLINE Z sqrt(Z x) {
  if (x == Z{0, 0}) return {0, x.im};
  const double larger = std::sqrt(multiply(0.5, absolute(x)) + multiply(0.5, std::fabs(x.re)));
  const double smaller = std::fabs(x.im) / (2 * larger);
  return x.re >= 0 ? Z{larger, std::copysign(smaller, x.im)}
                   : Z{smaller, std::copysign(larger, x.im)};
}

MVR_INLINE Z exp(Z x) { return std::exp(x.re) * Z{std::cos(x.im), std::sin(x.im)}; }
MVR_INLINE Z log(Z x) { return {std::log(absolute(x)), std::atan2(x.im, x.re)}; }
MVR_INLINE Z power(Z a, Z b) {
  return a == Z{0, 0} ? Z{b == Z{0, 0} ? 1.0 : b.re > 0 ? 0.0 : nan, 0} : exp(b * log(a));
}

MVR_INLINE Z sinh(Z x) {
  return {std::sinh(x.re) * std::cos(x.im), std::cosh(x.re) * std::sin(x.im)};
}
MVR_INLINE Z cosh(Z x) {
  return {std::cosh(x.re) * std::cos(x.im), std::sinh(x.re) * std::sin(x.im)};
}
MVR_INLINE Z tanh(Z x) {
  const double t = std::tanh(x.re);  // dividing through by cosh(re) keeps a large re finite
  return Z{t * std::cos(x.im), std::sin(x.im)} / Z{std::cos(x.im), t * std::sin(x.im)};
}

MVR_INLINE Z times_i(Z x) { return {-x.im, x.re}; }
MVR_INLINE Z sin(Z x) { return -times_i(sinh(times_i(x))); }
MVR_INLINE Z cos(Z x) { return cosh(times_i(x)); }
MVR_INLINE Z tan(Z x) { return -times_i(tanh(times_i(x))); }

}  // namespace mvr::math
