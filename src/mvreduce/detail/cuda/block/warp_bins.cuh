// Merges the binned sums of a whole warp with its integer reduction instructions, in a fraction of
// the time of five rounds of shuffles.
#pragma once

#include <mvreduce/detail/cuda/block/words.cuh>
#include <mvreduce/detail/numeric/bins.hpp>

namespace mvr::cuda {

// Whether an accumulator says that it is nothing but Bins<3>.
template <class Accumulator, class = void>
inline constexpr bool is_only_bins = false;
template <class Accumulator>
inline constexpr bool is_only_bins<Accumulator, std::enable_if_t<Accumulator::is_bins>> = true;

#if __CUDA_ARCH__ >= 800
inline constexpr bool has_warp_reductions = true;

// Every lane's bins must have the same top.
__device__ __forceinline__ void add_up_in_warp(reducers::Bins<3> &bins) {
#pragma unroll
  for (int k = 0; k < 3; ++k) {
    // 32 limbs of 27 bits fit a word. With the highest, that makes 86 bits, or 2^46 terms.
    constexpr unsigned bits = 27, mask = (1U << bits) - 1;
    const math::Int128 own = bins.at(k);
    const std::uint64_t low = __reduce_add_sync(~0U, static_cast<unsigned>(own) & mask);
    const std::uint64_t middle = __reduce_add_sync(~0U, static_cast<unsigned>(own >> bits) & mask);
    const int high = __reduce_add_sync(~0U, static_cast<int>(own >> 2 * bits));
    bins.set(k, high * (math::Int128{1} << 2 * bits) + (low + (middle << bits)));
  }
}

template <class Accumulator>
__device__ __forceinline__ void merge_bins_of_warp(Accumulator &accumulator) {
  using Bins = reducers::Bins<3>;
  constexpr int count = sizeof(Accumulator) / sizeof(Bins);
  static_assert(count * sizeof(Bins) == sizeof accumulator);
  if constexpr (Words<Accumulator>::unrolled == 1) {  // it stays where it is, in local memory
#pragma unroll 1
    for (int i = 0; i < count; ++i) {
      Bins &place = reinterpret_cast<Bins *>(&accumulator)[i], bins = place;
      bins.raise(__reduce_max_sync(~0U, bins.top));
      add_up_in_warp(bins);
      place = bins;
    }
  } else {
    Bins all[count];
    memcpy(static_cast<void *>(all), &accumulator, sizeof all);
#pragma unroll
    for (Bins &bins : all) bins.raise(__reduce_max_sync(~0U, bins.top));
#pragma unroll
    for (Bins &bins : all) add_up_in_warp(bins);
    memcpy(static_cast<void *>(&accumulator), all, sizeof all);
  }
}
#else
inline constexpr bool has_warp_reductions = false;

template <class Accumulator>
__device__ void merge_bins_of_warp(Accumulator &accumulator);
#endif

}  // namespace mvr::cuda
