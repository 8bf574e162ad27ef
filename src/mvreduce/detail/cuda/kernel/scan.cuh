// The GPU kernels of a scan, for a generated Operator with Element, identity() and combine().
#pragma once

#include <mvreduce/detail/cuda/arch/dependent_launch.cuh>
#include <mvreduce/detail/cuda/block/pack.cuh>
#include <mvreduce/detail/cuda/block/scan_tile.cuh>
#include <mvreduce/detail/cuda/grid/look_back.cuh>
#include <mvreduce/detail/cuda/kernel/messages.cuh>
#include <mvreduce/detail/numeric/math.hpp>

#include <cub/block/block_scan.cuh>

namespace mvr::cuda {

// Takes `running` past one element, and gives what y gets there.
template <class Operator, class Value, class Element>
__device__ __forceinline__ Element scan_step(Value &running, Element x, bool exclusive) {
  const Value before = running;
  running = Operator::combine(before, math::widened(x));
  return math::to<Element>(math::where(exclusive, before, running));
}

// The total of some threads' runs, since the last start of a row among them.
template <class Operator>
struct Segment {
  decltype(Operator::identity()) value;
  int starts_row;

  __device__ __forceinline__ static Segment join(const Segment &a, const Segment &b) {
    return {math::where(b.starts_row != 0, b.value, Operator::combine(a.value, b.value)),
            a.starts_row | b.starts_row};
  }
};

#if __CUDA_ARCH__ >= 800
inline constexpr int scan_blocks = tuning::scan::resident_blocks;
#else
inline constexpr int scan_blocks = 1;  // all that its shared memory holds
#endif

// For the whole block: scans a tile that has been loaded. before(own, of_block) gives the value of
// all the launch's earlier tiles of the thread's row. It gets the tile's totals up to the end of
// the thread's run, and up to the end of the block.
template <class Operator, class Tile, class Before>
__device__ __forceinline__ void scan_tile(const ScanLaunch &launch, const Tile &tile,
                                          const Before &before) {
  using Value = decltype(Operator::identity());
  using Threads = Segment<Operator>;
  using BlockScan = cub::BlockScan<Threads, block_threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename BlockScan::TempStorage storage;

  Value running = math::widened(tile[0]);
#pragma unroll
  for (int i = 1; i < Tile::items; ++i)
    running = Operator::combine(running, math::widened(tile[i]));
  const unsigned run = threadIdx.x & ((1U << launch.threads_log2) - 1);
  const Threads own{running, run == 0};
  Threads earlier{}, all{};
  BlockScan(storage).ExclusiveScan(
      own, earlier, [](const Threads &a, const Threads &b) { return Threads::join(a, b); }, all);

  running = before(Threads::join(earlier, own).value, all.value);
  if (launch.carry_in != nullptr && tile.has_row())
    running =
        Operator::combine(reinterpret_cast<const Value *>(launch.carry_in)[tile.row()], running);
  if (own.starts_row == 0) running = Operator::combine(running, earlier.value);

  if (launch.carry_out != nullptr && tile.has_row()) {
    const std::int64_t left = launch.n - tile.first() - std::int64_t{run} * Tile::items;
    if (left > 0 && left <= Tile::items) {
      Value last = running;
#pragma unroll 1
      for (int i = 0; i < left; ++i) last = Operator::combine(last, math::widened(tile[i]));
      reinterpret_cast<Value *>(launch.carry_out)[tile.row()] = last;
    }
  }
  if (launch.only_carries) return;
#pragma unroll
  for (int i = 0; i < Tile::items; ++i)
    tile[i] = scan_step<Operator>(running, tile[i], launch.exclusive);
  tile.store();
}

// A block takes several short rows, or one tile of a long one.
template <class Operator>
__global__ void __launch_bounds__(block_threads, scan_blocks)
    scan_by_tiles(const __grid_constant__ ScanLaunch launch) {
  using Value = decltype(Operator::identity());
  using Tile = ScanTile<typename Operator::Element>;
  __shared__ typename Tile::Storage storage;

  const unsigned group = blockIdx.x / launch.tiles, index = blockIdx.x % launch.tiles;
  const Tile tile(launch, storage, group, index);
  wait_then_let_next_kernel_start();
  tile.start_loading();
  LookBack<Operator, 5> look_back(launch, group, index);
  tile.await_loads();

  scan_tile<Operator>(launch, tile, [&](Value /*own*/, Value of_block) {
    return launch.tiles > 1 ? look_back.before(of_block) : Operator::identity();
  });
  look_back.retire();
}

// A block takes one tile of each of several interleaved rows. The blocks go across the rows first.
// With as many resident blocks as the other scan has, the extremes of floats would spill.
template <class Operator>
__global__ void __launch_bounds__(block_threads, scan_blocks - 1)
    scan_across_rows(const __grid_constant__ ScanLaunch launch) {
  using Value = decltype(Operator::identity());
  using Tile = InterleavedScanTile<typename Operator::Element>;
  __shared__ typename Tile::Storage storage;

  const unsigned groups = gridDim.x / launch.tiles, index = blockIdx.x / groups;
  const Tile tile(launch, storage, blockIdx.x % groups, index);
  wait_then_let_next_kernel_start();
  tile.start_loading();
  LookBack<Operator, 4> look_back(launch, static_cast<unsigned>(tile.row()), index);
  tile.await_loads();

  scan_tile<Operator>(launch, tile, [&](Value own, Value /*of_block*/) {
    return launch.tiles > 1 ? look_back.before_in_own_row(own, tile.has_row())
                            : Operator::identity();
  });
  look_back.retire();
}

// A thread takes a whole row.
template <class Operator>
__global__ void __launch_bounds__(block_threads)
    scan_by_threads(const __grid_constant__ ScanLaunch launch) {
  using Element = typename Operator::Element;
  constexpr int batch = 8;
  const std::int64_t row = std::int64_t{blockIdx.x} * block_threads + threadIdx.x;
  wait_then_let_next_kernel_start();
  if (row >= launch.count) return;
  const auto at = [&](const VectorOperand &x, std::int64_t i) {
    return x.first + row * x.stride + i * x.inc;
  };
  using Value = decltype(Operator::identity());
  Value running = launch.carry_in != nullptr ? reinterpret_cast<const Value *>(launch.carry_in)[row]
                                             : Operator::identity();
#pragma unroll 1
  for (std::int64_t first = 0; first < launch.n; first += batch) {
    Pack<Element, 1, false> x[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i)
      x[i].template load<Load::plain>(at(launch.x, first + i), 0, first + i < launch.n);
    keep_loads_above();
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      if (first + i >= launch.n) continue;
      x[i].elements[0] = scan_step<Operator>(running, x[i].elements[0], launch.exclusive);
      if (!launch.only_carries) x[i].store(at(launch.y, first + i), 0);
    }
  }
  if (launch.carry_out != nullptr) reinterpret_cast<Value *>(launch.carry_out)[row] = running;
}

// Merges the totals of several ranks' parts of the rows.
template <class Operator>
__global__ void __launch_bounds__(message_threads)
    scan_messages(const __grid_constant__ MessagesLaunch launch) {
  MergedAccumulator<reducers::Running<Operator>>().merge(launch);
}

}  // namespace mvr::cuda
