// The GPU kernels of a scan, for a generated Operator with Element, identity() and combine().
#pragma once

#include <mvreduce/detail/cuda/arch/dependent_launch.cuh>
#include <mvreduce/detail/cuda/block/pack.cuh>
#include <mvreduce/detail/cuda/block/scan_tile.cuh>
#include <mvreduce/detail/cuda/grid/look_back.cuh>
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

// A block takes several short rows, or one tile of a long one.
template <class Operator>
__global__ void __launch_bounds__(block_threads, scan_blocks)
    scan_by_tiles(const __grid_constant__ ScanLaunch launch) {
  using Value = decltype(Operator::identity());
  using Tile = ScanTile<typename Operator::Element>;
  using Threads = Segment<Operator>;
  using BlockScan = cub::BlockScan<Threads, block_threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Tile::Storage tile_storage;
  __shared__ typename BlockScan::TempStorage scan_storage;

  const unsigned group = blockIdx.x / launch.tiles, index = blockIdx.x % launch.tiles;
  const Tile tile(launch, tile_storage, group, index);
  wait_then_let_next_kernel_start();
  tile.start_loading();
  LookBack<Operator> look_back(launch, group, index);
  tile.await_loads();

  Value running = math::widened(tile[0]);
#pragma unroll
  for (int i = 1; i < Tile::items; ++i)
    running = Operator::combine(running, math::widened(tile[i]));
  const bool starts_row = (threadIdx.x & ((1U << launch.threads_log2) - 1)) == 0;
  Threads earlier{}, all{};
  BlockScan(scan_storage)
      .ExclusiveScan(
          {running, starts_row}, earlier,
          [](const Threads &a, const Threads &b) { return Threads::join(a, b); }, all);

  running = Operator::identity();
  if (launch.tiles > 1) running = look_back.before(all.value);
  if (launch.carry_in != nullptr)
    running = Operator::combine(*reinterpret_cast<const Value *>(launch.carry_in), running);
  if (!starts_row) running = Operator::combine(running, earlier.value);
#pragma unroll
  for (int i = 0; i < Tile::items; ++i)
    tile[i] = scan_step<Operator>(running, tile[i], launch.exclusive);
  tile.store();

  if (launch.carry_out != nullptr && index == launch.tiles - 1 &&
      threadIdx.x == block_threads - 1) {
    *reinterpret_cast<Value *>(launch.carry_out) = running;
  }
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
  auto running = Operator::identity();
#pragma unroll 1
  for (std::int64_t first = 0; first < launch.n; first += batch) {
    Pack<Element, 1, false> x[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i)
      x[i].template load<Load::plain>(at(launch.x, first + i), 0, first + i < launch.n);
    keep_loads_above();
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      x[i].elements[0] = scan_step<Operator>(running, x[i].elements[0], launch.exclusive);
      if (first + i < launch.n) x[i].store(at(launch.y, first + i), 0);
    }
  }
}

}  // namespace mvr::cuda
