// The skeleton of one pass over segments. The blocks that share a long one retire by a counter.
#pragma once

#include <mvreduce/detail/cuda/access/view.cuh>
#include <mvreduce/detail/cuda/arch/extremes.cuh>
#include <mvreduce/detail/cuda/block/reduce.cuh>
#include <mvreduce/detail/cuda/kernel/apply.cuh>
#include <mvreduce/detail/cuda/kernel/traits.cuh>
#include <mvreduce/detail/cuda/segments/block.cuh>

namespace mvr::cuda {

// A line's slots. A block has one for a segment that it continues, and one for a segment that it
// starts. Wrong offsets must not make a block wait, so these slots go by fences and not by polling.
template <class Accumulator>
class SegmentSlots {
  using Slot = Words<Accumulator>;

 public:
  __device__ __forceinline__ explicit SegmentSlots(const SegmentsLaunch &launch)
      : count(2 * gridDim.x * Slot::count),
        words(launch.partials + std::size_t{blockIdx.y} * count) {}

  // For the whole block, whose thread 0 has its accumulator. In the last block to come this gives
  // true, and leaves each thread a run of the segment's accumulators to merge.
  __device__ __forceinline__ bool hand_in(Accumulator &accumulator, const SegmentPart &part,
                                          unsigned *counters) const {
    bool is_last = false;
    if (threadIdx.x == 0) {
      const Slot own = Slot::of(accumulator);
#pragma unroll Slot::unrolled
      for (int i = 0; i < Slot::count; ++i)
        store_relaxed<1>(slot(part, blockIdx.x - part.first_block) + i, own.at + i);
      __threadfence();
      is_last = atomicInc(counters + part.first_block, part.blocks - 1) == part.blocks - 1;
      __threadfence();
    }
    if (__syncthreads_or(is_last) == 0) return false;
    accumulator = Accumulator();
    const unsigned each = (part.blocks - 1) / block_threads + 1;
#pragma unroll 1
    for (unsigned k = threadIdx.x * each; k < min((threadIdx.x + 1) * each, part.blocks); ++k) {
      Slot later;
#pragma unroll Slot::unrolled
      for (int i = 0; i < Slot::count; ++i) load_relaxed<1>(later.at + i, slot(part, k) + i, true);
      const std::uint64_t zero = 0;
#pragma unroll Slot::unrolled
      for (int i = 0; i < Slot::count; ++i) store_relaxed<1>(slot(part, k) + i, &zero);
      accumulator.merge(later.value());
    }
    return true;
  }

  const unsigned count;
  std::uint64_t *const words;

 private:
  // That of the k-th block of a segment.
  [[nodiscard]] __device__ __forceinline__ std::uint64_t *slot(const SegmentPart &part,
                                                               unsigned k) const {
    return words + std::size_t{2 * (part.first_block + k) + (k == 0 ? 1 : 0)} * Slot::count;
  }
};

// Applies K to one thread's packs of a part. With an ordered combiner those are consecutive.
// With each tile it prefetches one that lies further along the line, up to pack `last_prefetched`.
template <class K, class Summation, class Shape, class Cursors, class Accumulator>
__device__ __forceinline__ void walk_part(const SegmentPart &part, unsigned threads, unsigned rank,
                                          const Cursors &cursors, std::int64_t last_prefetched,
                                          typename K::Coefficients coefficients,
                                          Accumulator &accumulator) {
  Applier<K, Summation> apply{coefficients, {}, 0};
  K::find_aliases(apply.at, [&](auto x, auto y) { return cursors[x].first == cursors[y].first; });
  const std::int64_t each = K::is_ordered ? detail::ceil_div(part.end - part.first, threads) : 1;
  const std::int64_t first = part.first + rank * each;
  const std::int64_t end = K::is_ordered ? min(first + each, part.end) : part.end;
  const unsigned row_step = K::is_ordered ? 1 : threads, tile_step = Shape::rows * row_step;
#pragma unroll 1
  for (std::int64_t pack = first; pack < end; pack += tile_step) {
    const auto remaining = static_cast<unsigned>(min(end - pack, std::int64_t{tile_step}));
    const Tile<Shape> tile{part.whole.start / Shape::width + pack, row_step, remaining, 0,
                           -part.whole.start};
    apply.through_tile(cursors, tile, accumulator, [&] {
      constexpr int ahead = tuning::views::tiles_ahead * Shape::rows * block_threads;
      const std::int64_t later = tile.pack + (ahead + rank * (Shape::rows - 1));
      if (K::site > 1 || K::is_ordered || later >= last_prefetched ||
          later - ahead - tile.pack >= remaining)
        return;
      K::Vectors::each([&](auto v) {
        if constexpr (decltype(v)::reads && !decltype(v)::is_grouped)
          prefetch_to_l2(cursors[v].first + later * cursors[v].inc);
      });
    });
  }
}

template <class K, class Summation, class Shape>
static __global__ void __launch_bounds__(block_threads, Shape::resident_blocks)
    segments_kernel(const __grid_constant__ SegmentsLaunch launch,
                    const typename Parameters<K>::Vectors vectors,
                    const typename Parameters<K>::Coefficients numbers,
                    const typename Parameters<K>::Results results,
                    const __grid_constant__ typename Parameters<K>::Table table) {
  using Accumulator = typename K::template Accumulator<Summation>;
  using Block = SegmentBlock<Shape::width, Shape::rows, Parameters<K>::table_words>;
  constexpr bool has_results = K::Results::size > 0;
  wait_then_let_next_kernel_start();
  if (has_results && gridDim.x > 1 && threadIdx.x == 0) enter_scratch(launch.users);
  const std::int64_t first_vector = blockIdx.y * launch.segments;
  // The accessors of the line are the same for the whole block, and registers are short.
  using Cursors = decltype(cursors_of<K>(vectors, table, 0, 0));
  __shared__ Words<Cursors> of_line;
  if (threadIdx.x == warp_threads) {
    const std::int64_t line =
        (launch.view.first_vector + first_vector) / launch.view.selection.segments;
    of_line = Words<Cursors>::of(viewer_of<K>(launch.view, vectors, table).of_vector(line));
  }
  const Block block(launch, table, blockIdx.x);
  const SegmentSlots<Accumulator> slots(launch);

  block.each_part([&](SegmentPart part, unsigned threads, unsigned rank) {
    const std::int64_t vector = first_vector + part.segment;
    const auto coefficients = coefficients_of<K>(numbers, table, vector);
    const bool is_live = K::is_live(coefficients);
    if (!is_live) part.end = part.first;
    Accumulator accumulator;
    walk_part<K, Summation, Shape>(
        part, threads, rank,
        launch.view.selection.are_apart
            ? cursors_of<K>(vectors, table, vector, part.whole.length / K::site)
            : *reinterpret_cast<const Cursors *>(&of_line),
        launch.view.selection.are_apart ? part.end : block.end_of_share(), coefficients,
        accumulator);
    if constexpr (has_results) {
      __shared__ typename BlockReduce<Accumulator>::TempStorage storage;
      // Only a part that has the whole block can be one of several.
#pragma unroll 1
      for (bool is_whole = !part.exists || part.blocks == 1;; is_whole = true) {
        BlockReduce<Accumulator>(storage).reduce(accumulator, threads, rank);
        if (is_whole) break;
        if (!slots.hand_in(accumulator, part, Block::counters(launch))) return;
      }
      if (!part.exists || rank != 0) return;
      if (!is_live) return skip_results<K>(results, vector);
      write_results(results, vector,
                    functors::finalised<K>(coefficients, accumulator, part.whole.length));
    }
  });
  if constexpr (has_results) block.leave(slots.words, slots.count, false);
}

}  // namespace mvr::cuda
