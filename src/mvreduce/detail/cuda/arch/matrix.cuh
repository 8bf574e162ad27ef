// The double-precision matrix instructions, as one step: C (8 x 8) += A (8 x 4) B (4 x 8).
//
// A warp is 8 quads of 4 lanes. Lane i of quad q holds A[q][i] and B[i][q], and of C the entries
// C[q][2 i] and C[q][2 i + 1].
#pragma once

#include <mvreduce/detail/abi/cuda.hpp>
#include <mvreduce/detail/numeric/math.hpp>

namespace mvr::cuda {

__device__ __forceinline__ int quad() { return static_cast<int>(threadIdx.x % warp_threads / 4); }
__device__ __forceinline__ int lane_in_quad() { return static_cast<int>(threadIdx.x % 4); }

// For cards without the instruction. Inlined hundreds of times, it would take minutes to compile.
__device__ __noinline__ inline double2 multiply_add_by_shuffles(double c0, double c1, double a,
                                                                double b) {
  for (int i = 0; i < 4; ++i) {
    const double factor = __shfl_sync(~0U, a, 4 * quad() + i);
    c0 += factor * __shfl_sync(~0U, b, 8 * lane_in_quad() + i);
    c1 += factor * __shfl_sync(~0U, b, 8 * lane_in_quad() + 4 + i);
  }
  return {c0, c1};
}

__device__ __forceinline__ void multiply_add(double &c0, double &c1, double a, double b) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
      : "+d"(c0), "+d"(c1)
      : "d"(a), "d"(b));
#else
  const double2 sums = multiply_add_by_shuffles(c0, c1, a, b);
  c0 = sums.x;
  c1 = sums.y;
#endif
}

// A complex A times a real B: the real and imaginary parts are the halves of a 16 x 8 product.
__device__ __forceinline__ void multiply_add(math::Z &c0, math::Z &c1, math::Z a, double b) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, "
      "%2, %3};"
      : "+d"(c0.re), "+d"(c1.re), "+d"(c0.im), "+d"(c1.im)
      : "d"(a.re), "d"(a.im), "d"(b));
#else
  multiply_add(c0.re, c1.re, a.re, b);
  multiply_add(c0.im, c1.im, a.im, b);
#endif
}

__device__ __forceinline__ void multiply_add(math::Z &c0, math::Z &c1, math::Z a, math::Z b) {
  multiply_add(c0, c1, a, b.re);
  multiply_add(c0, c1, math::times_i(a), b.im);
}

// The same as one real product of 16 x 8 by 8 x 8, which holds more registers at a time.
__device__ __forceinline__ void multiply_add_at_once(math::Z &c0, math::Z &c1, math::Z a,
                                                     math::Z b) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %4}, "
      "{%7, %8}, {%0, %1, %2, %3};"
      : "+d"(c0.re), "+d"(c1.re), "+d"(c0.im), "+d"(c1.im)
      : "d"(a.re), "d"(a.im), "d"(-a.im), "d"(b.re), "d"(b.im));
#else
  multiply_add(c0, c1, a, b);
#endif
}

}  // namespace mvr::cuda
