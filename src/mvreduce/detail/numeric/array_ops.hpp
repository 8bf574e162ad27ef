// NumPy's shifts, rounding, casts and assignment to one part, for generated arithmetic.
#pragma once

#include <mvreduce/detail/numeric/complex.hpp>

namespace mvr::math {

// A count that is negative, or 64 or more, shifts every bit out.
MVR_INLINE std::int64_t left_shift(std::int64_t x, std::int64_t count) {
  const auto bits = static_cast<std::uint64_t>(x);
  return count < 0 || count > 63 ? 0 : static_cast<std::int64_t>(bits << count);
}
MVR_INLINE std::int64_t right_shift(std::int64_t x, std::int64_t count) {
  return x >> (count < 0 || count > 63 ? 63 : count);
}

// Rounds to the nearest whole number, and a half to the even one.
MVR_INLINE std::int64_t rint(std::int64_t x) { return x; }
MVR_INLINE double rint(double x) { return std::rint(x); }
MVR_INLINE Z rint(Z x) { return {std::rint(x.re), std::rint(x.im)}; }

// Cuts towards zero. A plain cast of a NaN or of a value out of range differs between processors,
// so those give the least integer here, as they do in NumPy on x86-64.
MVR_INLINE std::int64_t to_integer(std::int64_t x) { return x; }
MVR_INLINE std::int64_t to_integer(double x) {
  return static_cast<std::int64_t>(std::fabs(x) < 0x1p63 ? x : -0x1p63);
}

// The value of x after `x.real = part` or `x.imag = part`.
template <class T>
MVR_INLINE T with_real(T /*x*/, T part) {
  return part;
}
MVR_INLINE Z with_real(Z x, double part) { return {part, x.im}; }
MVR_INLINE Z with_imag(Z x, double part) { return {x.re, part}; }

}  // namespace mvr::math
