// What a generated all-pairs kernel adds to the batched one: its vector is a tile of pairs.
#pragma once

#include <mvreduce/detail/cuda/kernel/batch.cuh>

namespace mvr::cuda {

using PairTiling = Tiling<2, 1, 1, Form::strided>;

template <class Accumulator>
struct PairAccumulators {
  Accumulator at[pair_tile_side][pair_tile_side];

  __device__ __forceinline__ void merge(const PairAccumulators &later) {
    each_pair([&](int i, int j) { at[i][j].merge(later.at[i][j]); });
  }

  template <class Body>
  __device__ __forceinline__ static void each_pair(const Body &body) {
#pragma unroll
    for (int k = 0; k < pair_tile_side * pair_tile_side; ++k)
      body(k / pair_tile_side, k % pair_tile_side);
  }
};

// The tiles are counted along strips that are two wide, so that neighbours share most vectors.
struct PairTile {
  int first_i, first_j;

  __device__ __forceinline__ PairTile(const PairsLaunch &block, const ThreadMap &thread) {
    const int down = (block.m + pair_tile_side - 1) / pair_tile_side;
    const int strip = static_cast<int>(thread.vector) / (2 * down);
    const int in_strip = static_cast<int>(thread.vector) % (2 * down);
    const int width = (2 * strip + 1) * pair_tile_side < block.k ? 2 : 1;
    first_i = in_strip / width * pair_tile_side;
    first_j = (2 * strip + in_strip % width) * pair_tile_side;
  }

  template <class T>
  __device__ __forceinline__ void write(const PairsLaunch &block, int i, int j, T value) const {
    if (first_i + i >= block.m || first_j + j >= block.k) return;
    write_result(block.matrix, first_i + i + (first_j + j) * block.column_step, value);
  }
};

// One side of a tile. Past the edge of the matrix it repeats the last vector.
template <class T>
struct PairSide {
  Cursor<T> vectors[pair_tile_side];

  __device__ __forceinline__ PairSide(const VectorOperand &operand,
                                      const Table<block_table_words> &table, int first, int count) {
#pragma unroll
    for (int v = 0; v < pair_tile_side; ++v)
      vectors[v] = {operand, table, min(first + v, count - 1)};
  }

  template <class Shape>
  __device__ __forceinline__ auto load(const Tile<Shape> &tile) const {
    Operands<typename Tile<Shape>::template Registers<T>, pair_tile_side> values;
#pragma unroll
    for (int v = 0; v < pair_tile_side; ++v) values.at[v] = tile.load(vectors[v]);
    return values;
  }
};

}  // namespace mvr::cuda
