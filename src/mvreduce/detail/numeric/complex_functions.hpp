// The elementary functions of complex numbers. Zeros, infinities and NaN give what NumPy and Annex
// G of the C standard give, and a part overflows only if its value does.
#pragma once

#include <mvreduce/detail/numeric/math.hpp>

namespace mvr::math {

inline constexpr double largest_safe_exponent = 709;  // exp() overflows a little above it

MVR_INLINE Z sqrt(Z x) {
  if (x == Z{0, 0}) return {0, x.im};
  if (std::isinf(x.im)) return {infinity, x.im};
  if (std::isinf(x.re)) {
    const double none = std::isnan(x.im) ? nan : 0;
    return x.re > 0 ? Z{infinity, std::copysign(none, x.im)}
                    : Z{none, std::copysign(infinity, x.im)};
  }
  const double size = std::fabs(x.re) + std::fabs(x.im);
  const double unscale = size > 0x1p1022 ? 2 : size < 0x1p-1000 ? 0x1p-100 : 1.0;
  const Z scaled = x * (size > 0x1p1022 ? 0.25 : size < 0x1p-1000 ? 0x1p200 : 1.0);
  const double square = multiply(0.5, absolute(scaled)) + multiply(0.5, std::fabs(scaled.re));
  const double larger = multiply(std::sqrt(square), unscale);
  const double smaller = std::fabs(x.im) / (2 * larger);
  return x.re >= 0 ? Z{larger, std::copysign(smaller, x.im)}
                   : Z{smaller, std::copysign(larger, x.im)};
}

MVR_INLINE Z exp(Z x) {
  if (std::isinf(x.re) && !std::isfinite(x.im)) {
    return x.re > 0 ? Z{infinity, nan} : Z{0, std::copysign(0.0, x.im)};
  }
  // A modulus that would overflow is applied as four factors, after the cosine and the sine.
  const bool is_large = x.re > largest_safe_exponent;
  const double first = std::exp(is_large ? x.re / 4 : x.re), rest = is_large ? first : 1;
  const Z value = Z{std::cos(x.im), std::sin(x.im)} * first * rest * rest * rest;
  return {value.re, x.im == 0 ? x.im : value.im};
}

// log |x|, which neither overflows nor loses the digits of a subnormal x or of a modulus near 1.
MVR_INLINE double log_of_modulus(Z x) {
  if (isinf(x)) return infinity;
  const double a = maximum(std::fabs(x.re), std::fabs(x.im));
  const double b = minimum(std::fabs(x.re), std::fabs(x.im));
  const double aa = abs2(a), bb = abs2(b);
  if (aa >= 0.5 && aa <= 2) {
    return 0.5 * std::log1p((aa - 1 + bb) + (error_of_square(a, aa) + error_of_square(b, bb)));
  }
  constexpr double log_of_two = 0.6931471805599453;
  const int shift = a > 0x1p1000 ? -64 : a < 0x1p-1000 ? 64 : 0;
  return std::log(absolute(x * power_of_two(shift))) - multiply(log_of_two, shift * 1.0);
}

MVR_INLINE Z log(Z x) { return {log_of_modulus(x), std::atan2(x.im, x.re)}; }

// C's product, in which an infinite factor gives an infinity even if its other part is NaN.
MVR_INLINE Z multiply_keeping_infinities(Z a, Z b) {
  const Z product = a * b;
  if (!std::isnan(product.re) || !std::isnan(product.im)) return product;
  const auto direction = [](Z x) {
    if (!isinf(x)) return Z{std::isnan(x.re) ? 0 : x.re, std::isnan(x.im) ? 0 : x.im};
    return Z{std::isinf(x.re) ? sign(x.re) : 0, std::isinf(x.im) ? sign(x.im) : 0};
  };
  const Z again = direction(a) * direction(b);
  return isinf(a) || isinf(b) || isinf(again) ? again * infinity : product;
}

// By repeated squaring, so that (-2)^2 has no imaginary part. The exponent is not 0.
MVR_INLINE Z whole_power(Z a, int exponent) {
  if (exponent == 1) return a;
  if (exponent == 2 || exponent == 3) return exponent == 2 ? a * a : a * a * a;
  Z value{1, 0};
  MVR_ROLLED
  for (int bits = exponent < 0 ? -exponent : exponent; bits > 0; bits /= 2, a = a * a) {
    if (bits % 2 == 1) value = value * a;
  }
  return exponent < 0 ? 1.0 / value : value;
}

MVR_INLINE Z power(Z a, Z b) {
  if (b == Z{0, 0}) return {1, 0};
  if (a == Z{0, 0}) return b.re > 0 ? Z{0, 0} : Z{nan, nan};
  if (b.im == 0 && std::fabs(b.re) < 100 && b.re == std::floor(b.re)) {
    return whole_power(a, static_cast<int>(b.re));
  }
  return exp(multiply_keeping_infinities(b, log(a)));
}

// sinh x if Odd, and otherwise cosh x. Like exp, it applies a large modulus as four factors.
template <bool Odd>
MVR_INLINE Z hyperbolic(Z x) {
  if (!std::isfinite(x.im)) {
    if (x.re == 0) return Odd ? Z{x.re, nan} : Z{nan, 0};
    return {std::isinf(x.re) ? infinity : nan, nan};
  }
  const bool is_large = std::fabs(x.re) > largest_safe_exponent;
  const double reduced = is_large ? x.re / 4 : x.re;
  const double odd = std::sinh(reduced), even = std::cosh(reduced), rest = is_large ? 2 * even : 1;
  const Z first{multiply(Odd ? odd : even, std::cos(x.im)),
                multiply(Odd ? even : odd, std::sin(x.im))};
  const Z value = first * rest * rest * rest;
  const bool falls = !Odd && std::signbit(x.re) && !std::isnan(x.re);
  return {value.re, x.im != 0 ? value.im : falls ? -x.im : x.im};
}

MVR_INLINE Z sinh(Z x) { return hyperbolic<true>(x); }
MVR_INLINE Z cosh(Z x) { return hyperbolic<false>(x); }

MVR_INLINE Z tanh(Z x) {
  const double one = std::copysign(1.0, x.re);
  if (!std::isfinite(x.im)) {
    return std::isinf(x.re) ? Z{one, std::copysign(0.0, x.im)} : Z{x.re == 0 ? x.re : nan, nan};
  }
  const double odd = std::sinh(x.re), cosine = std::cos(x.im);
  const double across = multiply(std::sin(x.im), cosine);
  if (std::fabs(x.re) > 20) return {one, across / odd / odd};  // the cosine is lost beside sinh
  const Z value = Z{multiply(odd, std::cosh(x.re)), across} / (abs2(odd) + abs2(cosine));
  return {value.re, x.im == 0 ? x.im : value.im};
}

MVR_INLINE Z swapped(Z x) { return {x.im, x.re}; }
MVR_INLINE Z sin(Z x) { return swapped(sinh(swapped(x))); }
MVR_INLINE Z cos(Z x) { return cosh(times_i(x)); }
MVR_INLINE Z tan(Z x) { return swapped(tanh(swapped(x))); }

}  // namespace mvr::math
