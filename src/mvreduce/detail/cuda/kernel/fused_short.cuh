// The schedule of a fused kernel for short vectors, of which a block has several. A later pass
// finds them in L1 or L2, so nothing is held in shared memory, and no block waits for another.
#pragma once

#include <mvreduce/detail/cuda/block/reduce.cuh>
#include <mvreduce/detail/cuda/kernel/fused_tiles.cuh>

namespace mvr::cuda {

// This has the members of FusedBlock.
class ShortFusedBlock {
 public:
  __device__ __forceinline__ static std::int64_t vector_of(const FusedLaunch &launch) {
    return (std::int64_t{blockIdx.x} * block_threads + threadIdx.x) >> launch.threads_log2;
  }

  // A thread that is not `active` has no elements, but must still reach the block's barriers.
  __device__ __forceinline__ ShortFusedBlock(const FusedLaunch &launch, int peeled, bool active)
      : threads_(1U << launch.threads_log2),
        rank_(threadIdx.x & (threads_ - 1)),
        peeled_(peeled),
        elements_(active ? static_cast<unsigned>(launch.n) - peeled : 0),
        active_(active) {}

  [[nodiscard]] __device__ __forceinline__ bool leads() const { return rank_ == 0; }

  // Starts all of a vector on its way to L2.
  template <class T>
  __device__ __forceinline__ void prefetch(const Cursor<T> &x) const {
#pragma unroll 1
    for (unsigned at = rank_ * 64; at < elements_ * sizeof(T); at += threads_ * 64)
      prefetch_to_l2(x.first + at);
  }

  template <class Shape, class Body>
  __device__ __forceinline__ static void first_tile(const Body & /*body*/) {}

  template <class Shape, class Accumulator, bool IsFirst, bool Writes, class Body, class Meanwhile>
  __device__ __forceinline__ Accumulator reduce(const Body &body,
                                                const Meanwhile & /*meanwhile*/) const {
    __shared__ typename BlockReduce<Accumulator>::TempStorage storage;
    __shared__ Words<Accumulator> wholes[block_warps];
    Accumulator accumulator;
    each_tile<Shape>([&](const auto &tile) { body(tile, accumulator); });
    BlockReduce<Accumulator>(storage).reduce(accumulator, threads_, rank_);
    if (threads_ <= warp_threads) {
      return Words<Accumulator>::shuffled(accumulator, [&](std::uint64_t word) {
        return __shfl_sync(~0U, word, 0, static_cast<int>(threads_));
      });
    }
    Words<Accumulator> &whole = wholes[(threadIdx.x - rank_) / warp_threads];
    if (leads()) whole = Words<Accumulator>::of(accumulator);
    __syncthreads();
    return whole.value();
  }

  __device__ __forceinline__ static void take_ticket() {}

  template <class Shape, class Accumulator, class Body>
  __device__ __forceinline__ void update(const Body &body) const {
    Accumulator nothing;
    each_tile<Shape>([&](const auto &tile) { body(tile, nothing); });
  }

  [[nodiscard]] __device__ __forceinline__ bool retire() const { return active_ && leads(); }

 private:
  template <class Shape, class Body>
  __device__ __forceinline__ void each_tile(const Body &body) const {
    const unsigned packs = elements_ / Shape::width, step = Shape::rows * threads_;
#pragma unroll 1
    for (unsigned pack = rank_; pack < packs; pack += step) {
      unsigned remaining = min(packs - pack, step);
      make_opaque(remaining);
      body(HeldTile<Shape, 0>{{pack, threads_, remaining, peeled_}, 0, 0, false});
    }
    if constexpr (Shape::has_edges) {
      const int edges = active_ ? peeled_ + static_cast<int>(elements_ % Shape::width) : 0;
#pragma unroll 1
      for (int edge = static_cast<int>(rank_); edge < edges; edge += static_cast<int>(threads_)) {
        const std::int64_t skipped = edge < peeled_ ? 0 : packs * Shape::width;
        body(HeldTile<EdgeTiling, 0, true>{{skipped + edge - peeled_, 0, 1, peeled_}, 0, 0, false});
      }
    }
  }

  unsigned threads_, rank_;
  int peeled_;
  unsigned elements_;  // after the peeled ones
  bool active_;
};

}  // namespace mvr::cuda
