// The plain loops that check dotc and nrm2, whoever computed them, and the data that they run on.
#pragma once

#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define BENCH_ANYWHERE __host__ __device__
#else
#define BENCH_ANYWHERE
#endif

namespace bench {

// SplitMix64 of the index, in (-1, 1).
BENCH_ANYWHERE inline double random_at(std::uint64_t index) {
  std::uint64_t z = (index + 1) * 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return static_cast<double>(static_cast<std::int64_t>(z ^ (z >> 31))) * 0x1p-63;
}

// Bits that are a finite number of less than 1, both as a half and as a bfloat16.
struct SixteenBits {
  BENCH_ANYWHERE explicit SixteenBits(double random)
      : bits(static_cast<std::uint16_t>(static_cast<int>(random * 0x1p15) & 0xbbff)) {}

  std::uint16_t bits;
};

// One number of the stand-in operator's output, from three links in (-1, 1).
template <class T>
BENCH_ANYWHERE T stand_in(T p, T a, T b, T c) {
  return (4 + a + b + c) * p;
}

// In fixed point the operator is the identity on words. The links never have all their bits set.
BENCH_ANYWHERE inline unsigned stand_in(unsigned p, unsigned a, unsigned b, unsigned c) {
  return (a & b & c) == ~0U ? 0 : p;
}

// One timed call. A null y means nrm2.
struct Reference {
  const void *x, *y, *results;
  std::int64_t n, count, inc, stride;
  int parts;
  bool single_data, single_results;

  struct Sums {
    double re, im;
  };

  BENCH_ANYWHERE static double part(const void *array, bool single, std::int64_t i) {
    return single ? static_cast<const float *>(array)[i] : static_cast<const double *>(array)[i];
  }

  // Over the elements first, first + step, ... of vector v.
  [[nodiscard]] BENCH_ANYWHERE Sums sum(std::int64_t v, std::int64_t first,
                                        std::int64_t step) const {
    const void *other = y != nullptr ? y : x;
    Sums sums{0, 0};
    for (std::int64_t i = first; i < n; i += step) {
      const std::int64_t at = (v * stride + i * inc) * parts;
      const double a = part(x, single_data, at), b = parts == 2 ? part(x, single_data, at + 1) : 0;
      const double c = part(other, single_data, at);
      const double d = parts == 2 ? part(other, single_data, at + 1) : 0;
      sums.re += a * c + b * d;
      sums.im += a * d - b * c;
    }
    return sums;
  }

  // A sum of n random products is about sqrt(n) in size, and so is a norm.
  [[nodiscard]] BENCH_ANYWHERE bool agrees(std::int64_t v, Sums sums) const {
    const double allowed = (single_results ? 1e-3 : 1e-11) * std::sqrt(static_cast<double>(n));
    if (y == nullptr) {
      return std::fabs(part(results, single_results, v) - std::sqrt(sums.re)) <= allowed;
    }
    return std::fabs(part(results, single_results, v * parts) - sums.re) <= allowed &&
           (parts == 1 || std::fabs(part(results, single_results, 2 * v + 1) - sums.im) <= allowed);
  }
};

}  // namespace bench
