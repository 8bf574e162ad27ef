// What lets one header serve the host compiler, nvcc and NVRTC. Device headers take the standard
// library from here and from nowhere else.
#pragma once

#ifdef __CUDACC_RTC__
#include <mvreduce/nvrtc_std.hpp>
#else
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>
#endif

// Without optimisation, inlining would only make the code twice as large and slow to compile.
#ifdef __OPTIMIZE__
#define MVR_ALWAYS_INLINED __attribute__((always_inline))
#else
#define MVR_ALWAYS_INLINED
#endif

#ifdef __CUDACC__
#define MVR_INLINE __host__ __device__ __forceinline__
#define MVR_OUT_OF_LINE __host__ __device__ __noinline__
#else
#define MVR_INLINE MVR_ALWAYS_INLINED inline
#define MVR_OUT_OF_LINE __attribute__((noinline))
#endif

// On x86-64 the conversions of halves are instructions of F16C. Only a function that is marked like
// this can inline them.
#if defined(__x86_64__) && !defined(__CUDACC__)
#define MVR_CONVERTS_HALVES __attribute__((target("f16c")))
#else
#define MVR_CONVERTS_HALVES
#endif

#define MVR_PRAGMA(text) _Pragma(#text)

// For loops in code that both compilers read. On the CPU the compiler chooses.
#ifdef __CUDA_ARCH__
#define MVR_UNROLLED _Pragma("unroll")
#define MVR_UNROLLED_BY(count) MVR_PRAGMA(unroll(count))
#define MVR_ROLLED _Pragma("unroll 1")
#else
#define MVR_UNROLLED
#define MVR_UNROLLED_BY(count)
#define MVR_ROLLED
#endif

namespace mvr::detail {

template <class To, class From>
MVR_INLINE To bit_cast(From x) {
  static_assert(sizeof(To) == sizeof(From));
  To cast = 0;
  memcpy(&cast, &x, sizeof cast);
  return cast;
}

}  // namespace mvr::detail
