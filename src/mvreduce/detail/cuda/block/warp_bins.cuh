// Merges the binned sums of a whole warp with its integer reduction instructions, in a fraction of
// the time of five rounds of shuffles.
#pragma once

#include <mvreduce/detail/numeric/bins.hpp>

namespace mvr::cuda {

// Whether an accumulator says that it is nothing but Bins<3>.
template <class Accumulator, class = void>
inline constexpr bool is_only_bins = false;
template <class Accumulator>
inline constexpr bool is_only_bins<Accumulator, std::enable_if_t<Accumulator::is_bins>> = true;

#if __CUDA_ARCH__ >= 800
inline constexpr bool has_warp_reductions = true;

template <class Accumulator>
__device__ __forceinline__ void merge_bins_of_warp(Accumulator &accumulator) {
  reducers::Bins<3> all[sizeof(Accumulator) / sizeof(reducers::Bins<3>)];
  static_assert(sizeof all == sizeof accumulator);
  memcpy(static_cast<void *>(all), &accumulator, sizeof all);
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
  memcpy(static_cast<void *>(&accumulator), all, sizeof all);
}
#else
inline constexpr bool has_warp_reductions = false;

template <class Accumulator>
__device__ void merge_bins_of_warp(Accumulator &accumulator);
#endif

}  // namespace mvr::cuda
