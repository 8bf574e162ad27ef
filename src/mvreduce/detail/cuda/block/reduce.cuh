// Merges the accumulators of the threads of a block that share a vector. How many threads do is
// chosen at launch, whereas CUB's reductions would need a kernel for each choice.
#pragma once

#include <mvreduce/detail/abi/cuda.hpp>
#include <mvreduce/detail/cuda/block/warp_bins.cuh>
#include <mvreduce/detail/cuda/block/words.cuh>

namespace mvr::cuda {

// An Accumulator is plain data whose default value is the identity, and which has merge(later).
template <class Accumulator>
class BlockReduce {
 public:
  struct TempStorage {
    Words<Accumulator> of_warp[block_warps];
  };

  __device__ __forceinline__ explicit BlockReduce(TempStorage &storage) : storage_(storage) {}

  // For the whole block, in which each run of `threads` threads shares a vector. That is a power of
  // two, and `thread_rank` counts within the run. The thread of rank 0 is left with the merged
  // accumulator. Threads merge in the order of their ranks, so a combiner need not commute.
  __device__ __forceinline__ void reduce(Accumulator &accumulator, unsigned threads,
                                         unsigned thread_rank) const {
    Words<Accumulator> *const of_warp = storage_.of_warp;
    const unsigned warp = threadIdx.x / warp_threads;
    constexpr bool can_add_up = is_only_bins<Accumulator> && has_warp_reductions;
    const bool adds_up = can_add_up && threads >= warp_threads;
#pragma unroll 1
    for (;; threads /= warp_threads) {
      if constexpr (can_add_up) {
        if (adds_up) merge_bins_of_warp(accumulator);
      }
#pragma unroll 1
      for (unsigned distance = 1; !adds_up && distance < min(threads, warp_threads);
           distance *= 2) {
        accumulator.merge(Words<Accumulator>::shuffled(accumulator, [&](std::uint64_t word) {
          return __shfl_down_sync(~0U, word, distance);
        }));
      }
      if (threads <= warp_threads) return;
      if (threadIdx.x % warp_threads == 0) of_warp[warp] = Words<Accumulator>::of(accumulator);
      __syncthreads();
      if (sizeof(Accumulator) <= tuning::kernel::serial_merge_bytes) break;
      // The vector's first warp takes one warp's accumulator in each lane, and goes round again.
      if (thread_rank >= warp_threads) return;
      accumulator = thread_rank < threads / warp_threads ? of_warp[warp + thread_rank].value()
                                                         : Accumulator();
    }
    if (thread_rank != 0) return;
    // A vector has 2, 4 or 8 warps. A test for each warp would make each load wait for the merge
    // before it.
#pragma unroll
    for (unsigned first = 1; first < block_warps; first *= 2) {
      if (first * warp_threads >= threads) return;
#pragma unroll
      for (unsigned i = first; i < 2 * first; ++i) accumulator.merge(of_warp[warp + i].value());
    }
  }

 private:
  TempStorage &storage_;
};

// For the whole block: each thread takes the value that thread `from` had.
template <class T>
__device__ __forceinline__ void exchange_in_block(T &value, unsigned from) {
  __shared__ std::uint64_t exchange[2][block_threads];
  auto words = Words<T>::of(value);
#pragma unroll Words < T> ::unrolled
  for (int i = 0; i < words.count; ++i) {
    exchange[i % 2][threadIdx.x] = words.at[i];
    __syncthreads();  // by the time a half is written again, the next barrier has covered its reads
    words.at[i] = exchange[i % 2][from];
  }
  value = words.value();
}

}  // namespace mvr::cuda
