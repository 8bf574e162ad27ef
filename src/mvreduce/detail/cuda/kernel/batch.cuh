// All that a generated kernel is made of, and how it is described to the host.
#pragma once

#include <mvreduce/detail/cuda/kernel/operands.cuh>
#include <mvreduce/detail/cuda/kernel/resolve.cuh>
#include <mvreduce/detail/cuda/grid/retirement.cuh>
#include <mvreduce/detail/cuda/kernel/tiles.cuh>

#include <algorithm>

namespace mvr::cuda {

// What a functor does for each element. Packs are 16 bytes of a vector with elements of
// `packed_bytes`. Binned sums keep `recorded` doubles until the tile ends.
struct Demands {
  int site, packed_bytes, bytes_read, bytes_moved, operations;
  bool only_reduces;  // it writes no vector, and has no sites
  int recorded;

  [[nodiscard]] constexpr int width(Form form) const {
    return site > 1 ? site : form == Form::wide ? 16 / packed_bytes : 1;
  }

  // Long arithmetic hides the latency of loads, and is not unrolled.
  [[nodiscard]] constexpr int rows(Form form) const {
    const int bytes_in_flight = form == Form::solo ? 32 : 128;
    // stats_s, 12,582,912 x 1: 21.8 us with 32, and 22.3 with 16.
    const bool is_quick = operations <= (form == Form::wide && recorded == 0 ? 8 : 3);
    const int most_elements = form == Form::solo ? 4 : only_reduces && is_quick ? 32 : 16;
    const int elements = std::min({bytes_in_flight / bytes_read, 256 / bytes_moved, most_elements,
                                   400 / operations, 32 / std::max(recorded, 1)});
    return std::max(elements / width(form), 1);
  }

  // The blocks that a multiprocessor is to hold; 0 leaves the compiler the choice. It would squeeze
  // in four of a light reduction. dotc_z, 49,152 x 12 on an H100: 8.8 us with three, and 10.2.
  // Binned sums would spill at three. dotc_z, 786,432 x 1: 14.2 us with two, and 17.4.
  // A few more operations want the registers too. stats_s, 786,432 x 12: 17.4 us with two,
  // and 18.5.
  [[nodiscard]] constexpr int blocks(Form form) const {
    if (form == Form::solo || !only_reduces) return 0;
    if (operations > 6) return form == Form::wide && recorded == 0 && operations <= 8 ? 2 : 0;
    return recorded == 0 ? 3 : form == Form::wide ? 2 : 0;
  }
};

template <const Demands &Of, Form Which>
using TilingOf = Tiling<Of.rows(Which), Of.width(Which), Of.site, Which, Of.blocks(Which)>;

template <auto Function, class Shape>
constexpr Kernel describe() noexcept {
  return {resolve<Function>, Shape::width, Shape::rows, Shape::form};
}

}  // namespace mvr::cuda
