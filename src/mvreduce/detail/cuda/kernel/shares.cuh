// Divides a functor's binned sums among the warps of a block, if they are more than one thread's
// registers hold. Each share of the sums goes over all of the block's elements, which L1 then has.
#pragma once

#include <mvreduce/detail/cuda/kernel/tiles.cuh>
#include <mvreduce/detail/numeric/reducers.hpp>

namespace mvr::cuda {

// The sums are dealt out in turn. In the default mode there is one share, which has them all.
template <int Index, int Count>
struct Share {
  __device__ __forceinline__ static constexpr bool has(int sum) { return sum % Count == Index; }
};

// Takes the place of reducers::in_one_run. merge(run) adds the sums of one share to the
// accumulator.
template <int Size, template <class> class Accumulator, class Summation, class Merge, class Body>
__device__ __forceinline__ void in_shared_run(Accumulator<Summation> &accumulator,
                                              const Merge &merge, const Body &body) {
  if constexpr (std::is_same_v<Summation, reducers::Binned>) {
    Accumulator<reducers::Recorded<Size>> run;
    body(run);
    merge(run);
  } else {
    reducers::in_one_run<Size>(accumulator, body);
  }
}

// Calls body(tile, share) for each of the thread's tiles. `Count` is a power of two. Where a vector
// has too few warps, each thread takes the shares one after the other.
template <class Shape, int Count, int Index = 0, class Body>
__device__ __forceinline__ void each_tile_of_shares(const Launch &launch, const ThreadMap &thread,
                                                    const Walk<Shape> &walk, const Body &body) {
  const bool divides = !launch.interleaved && 1U << launch.threads_log2 >= Count * warp_threads;
  const unsigned fewer_log2 = divides ? 31 - __clz(Count) : 0;
  Launch narrow = launch;
  narrow.threads_log2 -= fewer_log2;
  narrow.block_step >>= fewer_log2;
  narrow.row_step >>= fewer_log2;
  ThreadMap own = thread;
  own.rank &= (1U << narrow.threads_log2) - 1;
  if (!divides || thread.rank >> narrow.threads_log2 == Index) {
    Walk<Shape>(narrow, own, walk.peeled()).each_tile([&](const auto &tile) {
      body(tile, Share<Index, Count>());
    });
  }
  if constexpr (Index + 1 < Count)
    each_tile_of_shares<Shape, Count, Index + 1>(launch, thread, walk, body);
}

}  // namespace mvr::cuda
