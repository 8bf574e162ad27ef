// Numbers by their bits, for both back ends.
#pragma once

#include <mvreduce/detail/numeric/complex.hpp>

namespace mvr::math {

using Int128 = __int128_t;
using Unsigned128 = __uint128_t;

using detail::bit_cast;

MVR_INLINE std::uint64_t bits_of(double x) { return bit_cast<std::uint64_t>(x); }
MVR_INLINE double from_bits(std::uint64_t bits) { return bit_cast<double>(bits); }

// From 2^-1022 to 2^1023.
MVR_INLINE double power_of_two(int exponent) {
  return from_bits(static_cast<std::uint64_t>(exponent + 1023) << 52);
}

// A quicker ldexp, for an even exponent, half of which leaves x in range.
MVR_INLINE double times_power_of_two(double x, int exponent) {
  const double root = power_of_two(exponent / 2 < 1023 ? exponent / 2 : 1023);
  return multiply(x * root, root);
}

MVR_INLINE Int128 joined(std::int64_t high, std::uint64_t low) {
  return static_cast<Int128>(static_cast<Unsigned128>(high) << 64 | low);
}

// Correctly rounded, and much shorter than the compilers' own conversion.
MVR_INLINE double to_double(Int128 x) {
  const Unsigned128 size = x < 0 ? -static_cast<Unsigned128>(x) : x;
  const auto high = static_cast<std::uint64_t>(size >> 64), low = static_cast<std::uint64_t>(size);
#ifdef __CUDA_ARCH__
  const int zeros = __clzll(static_cast<long long>(high));
#else
  const int zeros = high == 0 ? 64 : __builtin_clzll(high);
#endif
  const bool sticky = high != 0 && low << zeros != 0;
  const std::uint64_t kept = static_cast<std::uint64_t>(size >> (64 - zeros)) | (sticky ? 1 : 0);
  return std::copysign(static_cast<double>(kept) * power_of_two(64 - zeros), x < 0 ? -1.0 : 1.0);
}

}  // namespace mvr::math
