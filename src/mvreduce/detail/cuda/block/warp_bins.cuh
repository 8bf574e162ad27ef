// Merges the binned sums of a whole warp with its integer reduction instructions, in a fraction of
// the time of five rounds of shuffles.
#pragma once

#include <mvreduce/detail/numeric/bins.hpp>

#include <cstdint>
#include <cstring>

namespace mvr::cuda {

#if __CUDA_ARCH__ >= 800
inline constexpr bool has_warp_reductions = true;

// For totals that are nothing but Bins<3>.
template <class Totals>
__device__ __forceinline__ void merge_bins_of_warp(Totals &totals) {
  reducers::Bins<3> all[sizeof(Totals) / sizeof(reducers::Bins<3>)];
  static_assert(sizeof all == sizeof totals);
  memcpy(static_cast<void *>(all), &totals, sizeof all);
#pragma unroll
  for (auto &bins : all) bins.raise(__reduce_max_sync(~0U, bins.top));
#pragma unroll
  for (auto &bins : all) {
#pragma unroll
    for (int k = 0; k < 3; ++k) {
      // 32 limbs of 27 bits fit a word. With the highest, that makes 86 bits, or 2^46 terms.
      constexpr unsigned bits = 27, mask = (1U << bits) - 1;
      const math::Int128 own = bins.at(k);
      const std::uint64_t low = __reduce_add_sync(~0U, static_cast<unsigned>(own) & mask);
      const std::uint64_t middle =
          __reduce_add_sync(~0U, static_cast<unsigned>(own >> bits) & mask);
      const int high = __reduce_add_sync(~0U, static_cast<int>(own >> 2 * bits));
      bins.set(k, high * (math::Int128{1} << 2 * bits) + (low + (middle << bits)));
    }
  }
  memcpy(static_cast<void *>(&totals), all, sizeof all);
}
#else
inline constexpr bool has_warp_reductions = false;

template <class Totals>
__device__ void merge_bins_of_warp(Totals &totals);
#endif

}  // namespace mvr::cuda
