// How a tile of a scan learns the value of all before it, in the same launch and always in the same
// grouping. Tiles publish their accumulator, the last of each 32 publishes theirs, and so on up. A
// tile's index, in base 32, says how many accumulator of each level precede it, and no tile waits
// for a chain.
#pragma once

#include <mvreduce/detail/abi/cuda.hpp>
#include <mvreduce/detail/cuda/block/words.cuh>
#include <mvreduce/detail/cuda/grid/poll_limit.cuh>

#include <cub/warp/warp_scan.cuh>
#include <cuda/atomic>

namespace mvr::cuda {

template <class Operator>
class LookBack {
 public:
  using Value = decltype(Operator::identity());

  __device__ __forceinline__ LookBack(const ScanLaunch &launch, unsigned row, unsigned tile)
      : launch_(launch), row_(row), tile_(tile), tag_(launch.scratch->launches + 1) {}

  // For all threads of the block, whose tile has this total.
  __device__ __forceinline__ Value before(Value total) {
    __shared__ Words<Value> of_level[scan_levels];
    const unsigned warp = threadIdx.x / warp_threads;
    if (threadIdx.x == 0) publish(0, total);
    if (warp < scan_levels) {
      const bool ends_group =
          warp + 1 < scan_levels && (tile_ + 1) % (1U << digit_bits * (warp + 1)) == 0;
      Value earlier = Operator::identity();
#pragma unroll 1
      for (unsigned level = ends_group ? 0 : warp; level <= warp; ++level) {
        earlier = earlier_in_group(level);
        total = Operator::combine(earlier, total);
      }
      if (threadIdx.x % warp_threads == 0) {
        if (ends_group) publish(warp + 1, total);
        of_level[warp] = Words<Value>::of(earlier);
      }
    }
    __syncthreads();
    if (threadIdx.x == block_threads - 1) ticket_ = atomicAdd(&launch_.scratch->tickets, 1);
    Value value = of_level[scan_levels - 1].value();
#pragma unroll
    for (int level = scan_levels - 2; level >= 0; --level)
      value = Operator::combine(value, of_level[level].value());
    return value;
  }

  // The last block to have looked back moves the tag on, which a graph's parameters could not.
  __device__ __forceinline__ void retire() const {
    if (ticket_ != gridDim.x - 1) return;
    ScanScratch &scratch = *launch_.scratch;
    scratch.tickets = 0;
    scratch.launches = tag_ == ~0U ? 0 : tag_;
    if (tag_ != ~0U) return;
#pragma unroll 1
    for (std::uint64_t &word : scratch.entries) word = 0;  // before any tag comes round again
  }

 private:
  using Word = ::cuda::atomic_ref<std::uint64_t, ::cuda::thread_scope_device>;
  static constexpr unsigned digit_bits = 5, halves = 2 * Words<Value>::count;

  [[nodiscard]] __device__ __forceinline__ std::uint64_t *entry(unsigned level, unsigned i) const {
    const unsigned below =
        (level > 0 ? launch_.tiles : 0) + (level > 1 ? launch_.tiles >> digit_bits : 0);
    return launch_.scratch->entries + std::size_t{row_ * launch_.entries + below + i} * halves;
  }

  __device__ __forceinline__ void publish(unsigned level, Value total) const {
    std::uint32_t parts[halves];
    memcpy(parts, &total, sizeof parts);
    std::uint64_t *words = entry(level, tile_ >> digit_bits * level);
#pragma unroll
    for (unsigned i = 0; i < halves; ++i)
      Word(words[i]).store(std::uint64_t{tag_} << 32 | parts[i], ::cuda::memory_order_relaxed);
  }

  // For a whole warp: the accumulator of this level that precede the tile within its group of 32.
  [[nodiscard]] __device__ __forceinline__ Value earlier_in_group(unsigned level) const {
    const unsigned index = tile_ >> digit_bits * level, digit = index % warp_threads;
    const unsigned lane = threadIdx.x % warp_threads;
    Value value = Operator::identity();
    if (digit == 0) return value;
    std::uint64_t *words = entry(level, index - digit + lane);
    PollLimit limit;
    for (bool waiting = lane < digit; waiting; limit.count_poll()) {
      std::uint32_t parts[halves];
      waiting = false;
#pragma unroll
      for (unsigned i = 0; i < halves; ++i) {
        const std::uint64_t word = Word(words[i]).load(::cuda::memory_order_relaxed);
        waiting |= word >> 32 != tag_;
        parts[i] = static_cast<std::uint32_t>(word);
      }
      memcpy(&value, parts, sizeof parts);
    }
    __syncwarp();
    using Scan = cub::WarpScan<Value>;
    __shared__ typename Scan::TempStorage storage[scan_levels];
    Value running, all;
    Scan(storage[threadIdx.x / warp_threads])
        .InclusiveScan(
            value, running, [](Value a, Value b) { return Operator::combine(a, b); }, all);
    return all;
  }

  const ScanLaunch &launch_;
  unsigned row_, tile_, tag_, ticket_ = ~0U;
};

}  // namespace mvr::cuda
