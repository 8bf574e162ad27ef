// The elements that a thread has in hand at once. A tile says where they are, and an accessor loads
// and stores them.
#pragma once

#include <mvreduce/detail/abi/cuda.hpp>
#include <mvreduce/detail/cuda/arch/memory.cuh>
#include <mvreduce/detail/cuda/arch/scheduling.cuh>

namespace mvr::cuda {

// The shape of a tile: Rows packs of Width elements each. A pack holds whole sites of Site
// elements.
template <int Rows, int Width, int Site, Form Which, int Blocks = 0>
struct Tiling {
  static constexpr int rows = Rows, width = Width, site = Site, resident_blocks = Blocks;
  static constexpr Form form = Which;
  static constexpr bool vectorised = Which == Form::vectorised,
                        thread_per_vector = has_thread_per_vector(Which);
  static constexpr bool has_edges = Width > Site;  // elements outside the whole packs
  static constexpr Load load =
      Site > 1 || Rows >= tuning::kernel::whole_line_rows ? Load::whole_line : Load::plain;
  // Which vectors are loaded into registers. The others are read and written where they lie.
  static constexpr bool holds_consecutive = true, holds_grouped = true;
  static constexpr bool gathers = false;        // it then needs its registers for a neighbour
  static constexpr bool is_whole_warp = false;  // all the lanes of a warp always load together
  static constexpr bool may_exchange = true;    // stores may pass through 24 KB of shared memory
};

// For an element outside the whole packs.
using EdgeTiling = Tiling<1, 1, 1, Form::strided>;

// Up to Shape::rows packs. All their loads are issued before the first is used.
template <class TileShape, bool Edge = false>
struct Tile {
  using Shape = TileShape;
  static constexpr bool is_edge = Edge;  // an element outside the packs, which comes out of turn
  static constexpr int elements = Shape::rows * Shape::width, sites = elements / Shape::site;

  std::int64_t pack;
  unsigned row_step;
  unsigned remaining;  // packs from the first to the end of the thread's reach
  int peeled;          // the peeled elements, which lie before the one that the cursors point to
  std::int64_t first_index = 0;  // of the element that they point to, in a view or a segment

  [[nodiscard]] __device__ __forceinline__ bool has(int row) const {
    return row * row_step < remaining;
  }

  // Calls body(row, k) for the first element k of each site.
  template <class Body>
  __device__ __forceinline__ void each_site(const Body &body) const {
    if constexpr (Shape::site == 1) keep_loads_above();
#pragma unroll
    for (int row = 0; row < Shape::rows; ++row) {
      if (row > 0 && !has(row)) break;
#pragma unroll
      for (int k = 0; k < Shape::width; k += Shape::site) body(row, k);
    }
  }

  __device__ __forceinline__ static int position(int row, int k) { return row * Shape::width + k; }

  [[nodiscard]] __device__ __forceinline__ std::int64_t index(int row, int k) const {
    return site_of(row) * Shape::width + k + peeled + first_index;
  }

  // Where a pack is a site: which site a row is, and at which of its elements the pack starts.
  [[nodiscard]] __device__ __forceinline__ std::int64_t site_of(int row) const {
    return pack + std::int64_t{row} * row_step;
  }
  __device__ __forceinline__ static int start_in_site() { return 0; }
};

template <int Size, Form Which>
struct PieceTiling : Tiling<1, Size, Size, Which> {
  static constexpr bool holds_grouped = false;
};

// `Size` elements of a site that is too long for registers.
template <int Size, Form Which>
struct Piece : Tile<PieceTiling<Size, Which>> {
  template <class Whole>
  __device__ __forceinline__ Piece(const Tile<Whole> &tile, int row, int start)
      : Tile<PieceTiling<Size, Which>>{tile.site_of(row) * (Whole::site / Size) + start / Size, 0,
                                       1, 0},
        site_(tile.site_of(row)),
        start_(start) {}

  [[nodiscard]] __device__ __forceinline__ std::int64_t site_of(int /*row*/) const { return site_; }
  [[nodiscard]] __device__ __forceinline__ int start_in_site() const { return start_; }

 private:
  std::int64_t site_;
  int start_;
};

}  // namespace mvr::cuda
