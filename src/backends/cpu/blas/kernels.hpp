// The innermost loops of the block products, on contiguous stretches of vectors. A complex vector
// is taken as its real and imaginary parts in turn, and `length` counts those.
#pragma once

#include <cstdint>

namespace mvr::cpu {

// Every length is a multiple of this.
inline constexpr int length_granule = 32;

struct Stretches {
  const void *const *at;
  int count;
  bool are_floats;  // or else doubles
};

// Entry (i, j) of a matrix is at i + j * ld.
struct BlockKernels {
  // sums[i, j] += <x_i, y_j>
  void (*add_products)(Stretches x, Stretches y, int length, void *sums, std::int64_t ld);
  // y_j += the sum over i of a[i, j] x_i
  void (*add_multiples)(Stretches x, Stretches y, int length, const double *a, std::int64_t ld);
  bool takes_floats;  // for x
};

// In register tiles, with fused multiply-adds and the widest vectors that the processor has.
const BlockKernels &fast_kernels(int parts);
// With binned sums, and with unfused products that are added in the order of i.
const BlockKernels &reproducible_kernels(int parts);

}  // namespace mvr::cpu
