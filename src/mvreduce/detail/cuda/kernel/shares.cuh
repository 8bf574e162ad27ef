// Divides a functor's binned sums among the warps of a block, if they are more than one thread's
// registers hold. Each share of the sums goes over all of the block's elements, which L1 then has.
#pragma once

#include <mvreduce/detail/cuda/kernel/tiles.cuh>
#include <mvreduce/detail/numeric/reducers.hpp>

namespace mvr::cuda {

// The sums are dealt out in turn.
template <int Index, int Count>
struct Share {
  __device__ __forceinline__ static constexpr bool has(int sum) { return sum % Count == Index; }
};

// Calls body(tile, run) for each of the thread's tiles, where `run` is as reducers::in_one_run
// makes it. merge(share, into, from) merges the sums of one share. `Count` is a power of two. Where
// a vector has too few warps, each thread takes the shares one after the other.
template <int Count, int Index = 0, class Shape, template <class> class Accumulator, class Merge,
          class Body>
__device__ __forceinline__ void each_tile_of_shares(const Launch &launch, const ThreadMap &thread,
                                                    const Walk<Shape> &walk,
                                                    Accumulator<reducers::Binned> &accumulator,
                                                    const Merge &merge, const Body &body) {
  const bool divides = !launch.interleaved && 1U << launch.threads_log2 >= Count * warp_threads;
  const unsigned fewer_log2 = divides ? 31 - __clz(Count) : 0;
  Launch narrow = launch;
  narrow.threads_log2 -= fewer_log2;
  narrow.block_step >>= fewer_log2;
  narrow.row_step >>= fewer_log2;
  ThreadMap mine = thread;
  mine.rank &= (1U << narrow.threads_log2) - 1;
  if (!divides || thread.rank >> narrow.threads_log2 == Index) {
    Accumulator<reducers::Binned> own;  // whose other sums take no registers, since they are unused
    Walk<Shape>(narrow, mine, walk.peeled()).each_tile([&](const auto &tile) {
      Accumulator<reducers::Recorded<std::decay_t<decltype(tile)>::elements>> run;
      body(tile, run);
      merge(Share<Index, Count>(), own, run);
    });
    merge(Share<Index, Count>(), accumulator, own);
  }
  if constexpr (Index + 1 < Count)
    each_tile_of_shares<Count, Index + 1>(launch, thread, walk, accumulator, merge, body);
}

// In the default mode a thread holds all the sums.
template <int Count, class Shape, template <class> class Accumulator, class Merge, class Body>
__device__ __forceinline__ void each_tile_of_shares(const Launch & /*launch*/,
                                                    const ThreadMap & /*thread*/,
                                                    const Walk<Shape> &walk,
                                                    Accumulator<reducers::Plain> &accumulator,
                                                    const Merge & /*merge*/, const Body &body) {
  walk.each_tile([&](const auto &tile) {
    reducers::in_one_run<std::decay_t<decltype(tile)>::elements>(
        accumulator, [&](auto &run) { body(tile, run); });
  });
}

}  // namespace mvr::cuda
