// All that a generated kernel is made of, and how it is described to the host.
#pragma once

#include <mvreduce/cuda/numbers.cuh>
#include <mvreduce/cuda/resolve.cuh>
#include <mvreduce/cuda/retire.cuh>
#include <mvreduce/cuda/tiles.cuh>

#include <algorithm>

namespace mvr::cuda {

// The tile of a functor that reads `Bytes` and moves `Held` for each element, and whose packs are
// 16 bytes of a vector with elements of `PackedBytes`. Long arithmetic hides the latency of loads,
// and is not unrolled. Binned sums keep `Recorded` doubles for each element until the tile ends.
template <bool Wide, int Site, int PackedBytes, int Bytes, int Held, int Operations, int Recorded>
struct TilingOf {
  static constexpr int bytes_in_flight = 128;
  static constexpr int most_elements = 16;
  static constexpr int most_operations = 400;
  static constexpr int most_recorded = 32;

  static constexpr int width = Site > 1 ? Site : Wide ? 16 / PackedBytes : 1;
  static constexpr int elements =
      std::min({bytes_in_flight / Bytes, 256 / Held, most_elements, most_operations / Operations,
                most_recorded / std::max(Recorded, 1)});
  static constexpr int rows = std::max(elements / width, 1);
  // Light reductions are given the registers of three blocks a multiprocessor, where the compiler
  // would squeeze in four. dotc_z, 49,152 x 12 on an H100: 8.8 us and 10.2. 0 leaves it the choice.
  // Binned sums would spill in those, and get two. dotc_z, 786,432 x 1: 14.2 us and 17.4.
  static constexpr int blocks =
      Wide && Site == 1 && Held == Bytes && Operations <= 6 ? (Recorded > 0 ? 2 : 3) : 0;
  using Shape = Tiling<rows, width, Site, Wide, blocks>;
};

template <auto Function, class Shape>
constexpr Kernel describe() noexcept {
  return {resolve<Function>, Shape::width, Shape::rows};
}

}  // namespace mvr::cuda
