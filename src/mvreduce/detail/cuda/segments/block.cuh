// The schedule of a line of segments. Their work is their packs and a little more for each, and the
// blocks take equal shares of it. A segment goes whole to the block in whose share it starts,
// unless it is longer than a share. Then each block takes the part that lies in its own.
//
// With wrong offsets the blocks may disagree on who has what. None then waits for another in vain,
// and the last to end clears the scratch memory.
#pragma once

#include <mvreduce/detail/cuda/arch/memory.cuh>
#include <mvreduce/detail/cuda/grid/scratch_users.cuh>
#include <mvreduce/detail/cuda/kernel/offsets.cuh>

namespace mvr::cuda {

// What some threads of a block take together. Its packs count from the start of its segment.
struct SegmentPart {
  std::int64_t segment;  // within the launch's line
  Stretch whole;
  std::int64_t first = 0, end = 0;
  unsigned first_block = 0, blocks = 1;  // that share the segment
  bool exists = false;                   // or else the threads only join in their warp's shuffles
};

// A thread takes up to `Rows` packs of `Width` elements at once.
template <int Width, int Rows, int Size>
class SegmentBlock {
  static constexpr std::int64_t cost = tuning::views::segment_cost;
  static constexpr unsigned capacity = tuning::views::max_put_aside;

  struct Shared {
    std::int64_t origin, share;  // the packs before the first segment, and the work of a block
    std::int64_t bounds[2];
    unsigned put_aside, segments[capacity];
  };

 public:
  // This and the other functions are for the whole block.
  __device__ __forceinline__ SegmentBlock(const SegmentsLaunch &launch, const Table<Size> &table,
                                          unsigned block)
      : launch_(launch), table_(table), block_(block) {
    if (threadIdx.x == 0) {
      shared().origin = packs_before(0);
      shared().share =
          max(detail::ceil_div(work_before(launch.segments), gridDim.x), std::int64_t{1});
    }
    __syncthreads();
    const unsigned warp = threadIdx.x / warp_threads;
    if (warp < 2) {
      const std::int64_t bound = first_segment_of(block + warp);
      if (threadIdx.x % warp_threads == 0) shared().bounds[warp] = bound;
    }
    if (threadIdx.x == 0) shared().put_aside = 0;
    __syncthreads();
    const CoefficientOperand &offsets = launch.view.offsets;
#pragma unroll 1
    for (std::int64_t segment = shared().bounds[0] + 8 * threadIdx.x;
         offsets.data != nullptr && segment < shared().bounds[1];
         segment += std::int64_t{8} * block_threads) {
      prefetch_to_l2(reinterpret_cast<const char *>(offsets.data + offsets.offset +
                                                    launch.first_segment + segment));
    }
  }

  // The pack of the line at which the block's share ends, give or take a segment.
  [[nodiscard]] __device__ __forceinline__ std::int64_t end_of_share() const {
    return min(shared().origin + (block_ + 1) * shared().share - cost * shared().bounds[1],
               launch_.view.n / Width);
  }

  // Calls body(part, threads, rank) in all the threads of a warp, or if `threads` is over a warp in
  // all of the block. Most segments get as many threads as suit the block's mean length. Those that
  // are much longer are put aside, and then get a warp or the block.
  template <class Body>
  __device__ __forceinline__ void each_part(const Body &body) const {
    namespace t = tuning::views;
    const std::int64_t own = shared().bounds[0], first = own > 0 ? own - 1 : 0;
    const std::int64_t count = shared().bounds[1] - first;
    unsigned threads = 1;
    while (threads < warp_threads &&
           (std::int64_t{threads} * Rows * t::usual_tiles + cost) * count < shared().share)
      threads *= 2;
    // The block's own segments have under two shares of packs, so they cannot overfill the list.
    const std::int64_t max_short = min(
        max(std::int64_t{threads} * Rows * t::max_tiles, 2 * shared().share / (capacity - 2) + 1),
        shared().share);
#pragma unroll 1
    for (int round = 0; round < 3; ++round) {
      if (round == 1) __syncthreads();
      if (round > 0) threads = round == 1 ? warp_threads : block_threads;
      const std::int64_t items = round == 0 ? count : min(shared().put_aside, capacity);
      const unsigned rank = threadIdx.x & (threads - 1), group = threadIdx.x / threads;
#pragma unroll 1
      for (std::int64_t item = group; item - group < items; item += block_threads / threads) {
        SegmentPart part{};
        if (item < items)
          part = part_of(first + (round == 0 ? item : shared().segments[item]), own);
        const std::int64_t packs = part.whole.length / Width;
        if (round == 0) {
          if (part.exists && rank == 0 && !part.whole.is_sound) note_fault(part.segment);
          if (part.exists && rank == 0 && packs > max_short) put_aside(item);
          part.exists &= packs <= max_short;
        } else {
          const bool is_for_block =
              packs > shared().share || packs > std::int64_t{warp_threads} * Rows * t::max_tiles;
          part.exists &= is_for_block == (round == 2);
        }
        if (!__any_sync(~0U, part.exists)) continue;
        if (!part.exists) part.end = part.first;
        body(part, threads, rank);
        if (round == 2) __syncthreads();
      }
    }
  }

  // The block's part of a segment that goes on in the next block, if there is one.
  [[nodiscard]] __device__ __forceinline__ SegmentPart unfinished_part() const {
    const std::int64_t end = shared().bounds[1];
    SegmentPart part = end > 0 ? part_of(end - 1, shared().bounds[0]) : SegmentPart{};
    part.exists &= block_ + 1 < part.first_block + part.blocks;
    if (!part.exists) part.end = part.first;
    return part;
  }

  // The line's counters are one for each block, and then those that the functions below use.
  [[nodiscard]] __device__ __forceinline__ static unsigned *counters(const SegmentsLaunch &launch) {
    return launch.counters + std::size_t{blockIdx.y} * segment_counters(gridDim.x);
  }

  // Gives the blocks of a line numbers in the order in which they start.
  __device__ __forceinline__ static unsigned take_number(const SegmentsLaunch &launch) {
    if (gridDim.x == 1) return 0;
    __shared__ unsigned number;
    if (threadIdx.x == 0) {
      enter_scratch(launch.users);
      number = atomicInc(counters(launch) + gridDim.x, gridDim.x - 1);
    }
    __syncthreads();
    return number;
  }

  // Ends the use of the scratch memory. The line's last block clears these words, if `is_left_full`
  // or if the offsets were wrong.
  __device__ __forceinline__ void leave(std::uint64_t *words, unsigned count,
                                        bool is_left_full) const {
    if (gridDim.x == 1) return;
    unsigned *const all = counters(launch_), *const ended = all + gridDim.x + 1;
    __threadfence();
    __syncthreads();
    const bool is_last = threadIdx.x == 0 && atomicInc(ended, gridDim.x - 1) == gridDim.x - 1;
    if (__syncthreads_or(is_last) == 0) return;
    __threadfence();
    if (__syncthreads_or(threadIdx.x == 0 && atomicExch(ended + 1, 0) != 0) != 0 || is_left_full) {
      for (unsigned i = threadIdx.x; i < count; i += block_threads) words[i] = 0;
      for (unsigned i = threadIdx.x; i < gridDim.x; i += block_threads) all[i] = 0;
    }
    leave_scratch_together(launch_.users, gridDim.x);
  }

 private:
  __device__ __forceinline__ static Shared &shared() {
    __shared__ Shared storage;
    return storage;
  }

  [[nodiscard]] __device__ __forceinline__ std::int64_t packs_before(std::int64_t segment) const {
    const auto offset =
        coefficient<std::int64_t>(launch_.view.offsets, table_, launch_.first_segment + segment);
    return min(max(offset, std::int64_t{0}), launch_.view.n) / Width;
  }

  [[nodiscard]] __device__ __forceinline__ std::int64_t work_before(std::int64_t segment) const {
    return packs_before(segment) - shared().origin + cost * segment;
  }

  // The first that starts in a block's share, or after it. The lanes of a warp search together.
  [[nodiscard]] __device__ __forceinline__ std::int64_t first_segment_of(unsigned block) const {
    std::int64_t low = block < gridDim.x ? 0 : launch_.segments;
#pragma unroll 1
    for (std::int64_t high = block > 0 ? launch_.segments : 0; low < high;) {
      const std::int64_t step = detail::ceil_div(high - low, warp_threads);
      const std::int64_t tried = low + (threadIdx.x % warp_threads + 1) * step - 1;
      low += step * __popc(__ballot_sync(
                        ~0U, tried < high && work_before(tried) < block * shared().share));
      high = min(high, low + step - 1);
    }
    return low;
  }

  // The block's own segments start with `own`, and it may have the end of the one before.
  [[nodiscard]] __device__ __forceinline__ SegmentPart part_of(std::int64_t segment,
                                                               std::int64_t own) const {
    const Stretch whole = segment_at<Width>(launch_.view, table_, launch_.first_segment + segment);
    const std::int64_t packs = whole.length / Width;
    if (packs <= shared().share) return {segment, whole, 0, packs, block_, 1, segment >= own};
    const std::int64_t start = work_before(segment), done = block_ * shared().share - start - cost;
    const auto block_at = [&](std::int64_t work) {
      return static_cast<unsigned>(
          min(max(work, std::int64_t{0}) / shared().share, std::int64_t{gridDim.x - 1}));
    };
    const unsigned first_block = block_at(start), last_block = block_at(start + cost + packs - 1);
    return {segment,
            whole,
            max(done, std::int64_t{0}),
            min(done + shared().share, packs),
            first_block,
            last_block - first_block + 1,
            first_block <= block_ && block_ <= last_block};
  }

  __device__ __forceinline__ static void put_aside(std::int64_t item) {
    const unsigned place = atomicAdd(&shared().put_aside, 1U);
    if (place < capacity) shared().segments[place] = static_cast<unsigned>(item);
  }

  __device__ __forceinline__ void note_fault(std::int64_t segment) const {
    if (launch_.counters != nullptr) atomicExch(counters(launch_) + gridDim.x + 2, 1);
    report(launch_.view.fault, Fault::offsets, launch_.first_segment + segment);
  }

  const SegmentsLaunch &launch_;
  const Table<Size> &table_;
  unsigned block_;
};

}  // namespace mvr::cuda
