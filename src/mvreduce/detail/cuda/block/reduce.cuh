// Merges the totals of the threads that share a vector. Their number is chosen at launch, which
// CUB's warp and block reductions, sized at compile time, would need a kernel apiece for.
#pragma once

#include <mvreduce/detail/cuda/kernel/thread_map.cuh>
#include <mvreduce/detail/cuda/block/warp_bins.cuh>

#include <cstdint>
#include <cstring>

namespace mvr::cuda {

template <class T>
struct alignas(sizeof(T) % 16 == 0 ? 16 : 8) Words {
  static constexpr int count = sizeof(T) / sizeof(std::uint64_t);

  std::uint64_t at[count];

  __device__ __forceinline__ static Words of(const T &value) {
    Words words;
    memcpy(words.at, static_cast<const void *>(&value), sizeof(T));
    return words;
  }

  // Passes each word through a shuffle.
  template <class Shuffle>
  __device__ __forceinline__ static T shuffled(const T &value, const Shuffle &shuffle) {
    Words words = of(value);
#pragma unroll
    for (std::uint64_t &word : words.at) word = shuffle(word);
    return words.value();
  }

  [[nodiscard]] __device__ __forceinline__ T value() const {
    T value;
    memcpy(static_cast<void *>(&value), at, sizeof(T));
    return value;
  }
};

// Moves each thread's totals from its Place::by_address to its Place::by_lane.
template <class Totals>
__device__ __forceinline__ void transpose(Totals &totals, const Launch &launch, const Place &to) {
  __shared__ std::uint64_t exchange[2][block_threads];
  const unsigned from = to.active ? to.lane * launch.vectors_per_block + to.slot : threadIdx.x;
  auto words = Words<Totals>::of(totals);
#pragma unroll
  for (int i = 0; i < words.count; ++i) {
    exchange[i % 2][threadIdx.x] = words.at[i];
    __syncthreads();  // by the time a half is written again, the next barrier has covered its reads
    words.at[i] = exchange[i % 2][from];
  }
  totals = words.value();
}

// Leaves the merged totals in lane 0. Lanes merge in their order, so a combiner need not commute.
template <class Totals>
__device__ __forceinline__ void merge_lanes(Totals &totals, unsigned lanes, const Place &place) {
  constexpr unsigned warps = block_threads / warp_threads;
  __shared__ Words<Totals> of_warp[warps];
  const unsigned warp = threadIdx.x / warp_threads;
  constexpr bool can_add_up = Totals::is_bins && has_warp_reductions;
  const bool adds_up = can_add_up && lanes >= warp_threads;
#pragma unroll 1
  for (;; lanes /= warp_threads) {
    if constexpr (can_add_up) {
      if (adds_up) merge_bins_of_warp(totals);
    }
#pragma unroll 1
    for (unsigned distance = 1; !adds_up && distance < min(lanes, warp_threads); distance *= 2) {
      totals.merge(Words<Totals>::shuffled(
          totals, [&](std::uint64_t word) { return __shfl_down_sync(~0U, word, distance); }));
    }
    if (lanes <= warp_threads) return;
    if (threadIdx.x % warp_threads == 0) of_warp[warp] = Words<Totals>::of(totals);
    __syncthreads();
    // Small totals are quicker in one thread, and large ones in a second round.
    if (sizeof(Totals) <= 32) break;
    if (place.lane >= warp_threads) return;
    totals = place.lane < lanes / warp_threads ? of_warp[warp + place.lane].value() : Totals();
  }
  if (place.lane != 0) return;
  // A vector has 2, 4 or 8 warps. A test for each would have its load wait for the merge before.
#pragma unroll
  for (unsigned first = 1; first < warps; first *= 2) {
    if (first * warp_threads >= lanes) return;
#pragma unroll
    for (unsigned i = first; i < 2 * first; ++i) totals.merge(of_warp[warp + i].value());
  }
}

}  // namespace mvr::cuda
