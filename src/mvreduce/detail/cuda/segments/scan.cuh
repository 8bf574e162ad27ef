// The GPU kernel that scans each segment by itself.
//
// A block first posts the total of its part of any segment that the next block goes on with. It
// waits only for the totals of blocks that started before it, and those wait for nothing first.
#pragma once

#include <mvreduce/detail/cuda/block/reduce.cuh>
#include <mvreduce/detail/cuda/grid/partials.cuh>
#include <mvreduce/detail/cuda/kernel/scan.cuh>
#include <mvreduce/detail/cuda/segments/block.cuh>

namespace mvr::cuda {

template <class Operator>
class SegmentScanner {
  using Element = typename Operator::Element;
  using Running = reducers::Running<Operator>;
  using Encoded = EncodedAccumulator<Running>;
  static constexpr int items = tuning::views::scan_items;

 public:
  __device__ __forceinline__ explicit SegmentScanner(const SegmentScanLaunch &launch)
      : count(gridDim.x * Encoded::count),
        words(launch.partials + std::size_t{blockIdx.y} * count),
        launch_(launch) {}

  // Takes `carry` through a part, and writes y if it is told to.
  __device__ __forceinline__ void scan(const SegmentPart &part, unsigned threads, unsigned rank,
                                       bool writes, Running &carry) const {
    const auto at = [&](const VectorOperand &x, std::int64_t i) {
      const std::int64_t place = launch_.backward ? part.whole.length - 1 - i : i;
      return x.first + blockIdx.y * x.stride + (part.whole.start + place) * x.inc;
    };
#pragma unroll 1
    for (std::int64_t start = part.first; __any_sync(~0U, start < part.end);
         start += std::int64_t{threads} * items) {
      const std::int64_t first = start + std::int64_t{rank} * items;
      Pack<Element, 1, false> x[items];
#pragma unroll
      for (int i = 0; i < items; ++i)
        x[i].template load<Load::plain>(at(launch_.x, first + i), 0, first + i < part.end);
      Running own;
#pragma unroll
      for (int i = 0; i < items; ++i) {
        if (first + i < part.end) own.add(math::widened(x[i].elements[0]));
      }
      Running running = before_thread(own, threads, rank, carry);
#pragma unroll
      for (int i = 0; i < items; ++i) {
        if (!writes || first + i >= part.end) continue;
        x[i].elements[0] =
            scan_step<Operator>(running.combined, x[i].elements[0], launch_.exclusive);
        x[i].store(at(launch_.y, first + i), 0);
      }
    }
  }

  __device__ __forceinline__ void post(unsigned block, const Running &total) const {
    if (gridDim.x > 1 && threadIdx.x == 0) slots().post(block, Encoded::of(total));
  }

  // For the whole block: the total of what the blocks from `first` up to `end` have posted.
  [[nodiscard]] __device__ __forceinline__ Running posted(unsigned first, unsigned end) const {
    const unsigned each = (end - first - 1) / block_threads + 1, own = first + threadIdx.x * each;
    Running some, total;
#pragma unroll 1
    for (unsigned slot = own; slot < min(own + each, end); ++slot) {
      Encoded encoded = slots().peek(slot, true);
#pragma unroll 1
      for (PollLimit limit; !PartialSlots<Encoded>::is_whole(encoded); limit.count_poll())
        encoded = slots().peek(slot, true);
      some.merge(encoded.value());
    }
    before_thread(some, block_threads, threadIdx.x, total);
    return total;
  }

  const unsigned count;
  std::uint64_t *const words;

 private:
  [[nodiscard]] __device__ __forceinline__ PartialSlots<Encoded> slots() const {
    return {words, gridDim.x};
  }

  // Gives `carry` followed by what the threads of lower rank own, and takes `carry` past them all.
  __device__ __forceinline__ static Running before_thread(Running own, unsigned threads,
                                                          unsigned rank, Running &carry) {
    const unsigned lanes = min(threads, unsigned{warp_threads}), lane = rank & (lanes - 1);
    const auto from_lane = [&](unsigned other) {
      return Words<Running>::shuffled(own, [&](std::uint64_t word) {
        return __shfl_sync(~0U, word, static_cast<int>(other), static_cast<int>(lanes));
      });
    };
#pragma unroll 1
    for (unsigned distance = 1; distance < lanes; distance *= 2) {
      Running earlier = from_lane(lane >= distance ? lane - distance : lane);
      earlier.merge(own);
      if (lane >= distance) own = earlier;
    }
    const Running in_warp = from_lane(lane > 0 ? lane - 1 : 0), of_warp = from_lane(lanes - 1);
    Running before = carry;
    if (threads <= warp_threads) {
      carry.merge(of_warp);
    } else {
      __shared__ Words<Running> of_warps[block_warps];
      if (lane == 0) of_warps[rank / warp_threads] = Words<Running>::of(of_warp);
      __syncthreads();
#pragma unroll 1
      for (unsigned warp = 0; warp < block_warps; ++warp) {
        if (warp == rank / warp_threads) before = carry;
        carry.merge(of_warps[warp].value());
      }
      __syncthreads();
    }
    if (lane > 0) before.merge(in_warp);
    return before;
  }

  const SegmentScanLaunch &launch_;
};

// Left to itself, the compiler would spill to fit a fifth block.
template <class Operator>
__global__ void __launch_bounds__(block_threads, sizeof(reducers::Running<Operator>) <= 8 ? 4 : 3)
    scan_by_segments(const __grid_constant__ SegmentScanLaunch launch,
                     const __grid_constant__ Table<segment_scan_table_words> table) {
  using Block = SegmentBlock<1, tuning::views::scan_items, segment_scan_table_words>;
  using Running = reducers::Running<Operator>;
  wait_then_let_next_kernel_start();
  const unsigned number = Block::take_number(launch);
  const Block block(launch, table, number);
  const SegmentScanner<Operator> scanner(launch);
  Running total;
  scanner.scan(block.unfinished_part(), block_threads, threadIdx.x, /*writes=*/false, total);
  scanner.post(number, total);
  block.each_part([&](const SegmentPart &part, unsigned threads, unsigned rank) {
    const bool is_continued = part.exists && part.first_block < number;
    Running carry = is_continued ? scanner.posted(part.first_block, number) : Running();
    scanner.scan(part, threads, rank, /*writes=*/true, carry);
  });
  block.leave(scanner.words, scanner.count, /*is_left_full=*/true);
}

}  // namespace mvr::cuda
