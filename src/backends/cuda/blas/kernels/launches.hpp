// The kernels of the block products, and what their launches carry.
//
// A direct kernel loads its vectors straight into registers, which is quickest for small blocks. A
// staged one brings them into shared memory, where its warps share them.
#pragma once

#include <mvreduce/detail/abi/cuda.hpp>
#include <mvreduce/detail/numeric/complex.hpp>

namespace mvr::cuda {

using BlockTable = Table<block_table_words>;

struct SideOperand {
  VectorOperand vectors;
  std::int64_t batch_step;  // in bytes, or in the Table's words if the vectors are listed
  int count;
  int word_log2;  // of the most bytes that one copy can take, given the layout and its alignment
};

// Where sums go. Entry (i, j) of problem p is at i * row_step + j * column_step + p * batch_step.
struct SumsOperand {
  ResultOperand matrix;
  ResultOperand mirror;  // if not null, the conjugate transpose goes here
  std::int64_t row_step, column_step, batch_step;
  bool upper;    // x and y are one set, and only the upper triangle is computed
  bool swapped;  // x and y have changed places, so entries are to be conjugated
  bool keeps_accumulators;
};

// The matrix A, in the device's memory or else in the Table. The steps count entries.
struct FactorsOperand {
  CoefficientOperand entries;
  std::int64_t column_step, batch_step;
};

// The side of a square of sums on the matrix units, and the most squares along a warp's tile.
inline constexpr int square_side = 8, max_squares = 4;
// The most vectors y in a tile of an update.
inline constexpr int ordered_columns = 16;
inline constexpr int max_staged_columns =
    square_side * max_squares * tuning::blocks::update_threads / warp_threads;
// The stages that a staged kernel has in shared memory.
inline constexpr int stage_count = 3;
// The most vectors in a stage of inner products, and the most vectors x in one of an update.
inline constexpr int max_staged_rows = 513, max_staged_depth = 32;

// How the warps of a block lie over its tile. Each has `down` x `across` squares.
struct WarpLayout {
  int down, across;
  int warps_down, warps_across;

  [[nodiscard]] MVR_INLINE int rows() const { return square_side * down * warps_down; }
  [[nodiscard]] MVR_INLINE int columns() const { return square_side * across * warps_across; }
};

// The rows of one stage in shared memory: those of x, and then those of y or A.
struct StageLayout {
  int x_rows, x_pitch, other_rows, other_pitch;

  [[nodiscard]] MVR_INLINE int x_bytes() const { return x_rows * x_pitch; }
  [[nodiscard]] MVR_INLINE int bytes() const { return x_bytes() + other_rows * other_pitch; }
};

// The tiles of the matrices of sums, which are counted down the columns of one problem after
// another. A launch takes some of them, and splits the elements of each among several blocks.
struct TileGrid {
  struct Tile {
    int problem, first_i, first_j;
  };

  int rows, columns;  // of a tile
  int down, tiles;    // of a problem
  bool upper;         // tiles that lie wholly below the diagonal are left out
  int first, splits;

  [[nodiscard]] MVR_INLINE int tiles_in_column(int first_j) const {
    return upper ? detail::minimum(down, (first_j + columns - 1) / rows + 1) : down;
  }

  [[nodiscard]] MVR_INLINE Tile at(int index) const {
    const int problem = (first + index) / tiles;
    int rest = (first + index) % tiles, first_j = 0;
    if (!upper) return {problem, rest % down * rows, rest / down * columns};
    for (; rest >= tiles_in_column(first_j); first_j += columns) rest -= tiles_in_column(first_j);
    return {problem, rest * rows, first_j};
  }
};

// The elements that a direct kernel loads at once.
template <class T, bool Vectorised>
inline constexpr int pack_width = Vectorised ? 16 / sizeof(T) : 1;

// The tile is Down x Across squares of 8 x 8, and a lane has Depth packs of each of its vectors in
// flight. A Doubled square takes 4 x 4 vectors twice, on different elements, so that no lane idles.
// Where X is Y, an Upper tile loads them once, and has no squares below its diagonal.
template <int Down, int Across, int Depth, bool Doubled = false, bool Upper = false>
struct TileShape {
  static constexpr int down = Down, across = Across, depth = Depth;
  static constexpr int squares = Upper ? Down * (Down + 1) / 2 : Down * Across;
  static constexpr bool doubled = Doubled, upper = Upper;
  // Left to itself, the compiler would spill to fit two blocks of the largest tile.
  static constexpr int resident_blocks = squares > 8 ? 1 : Upper ? 2 : 0;
  static constexpr int side = Doubled ? 4 : 8;
  static constexpr int warp_packs = (Doubled ? 8 : 4) * Depth;

  // The squares are counted row by row, or in an Upper tile column by column.
  MVR_INLINE static constexpr int column_of(int square) {
    return Upper ? (square >= 1) + (square >= 3) + (square >= 6) : square % Across;
  }
  MVR_INLINE static constexpr int row_of(int square) {
    return Upper ? square - column_of(square) * (column_of(square) + 1) / 2 : square / Across;
  }
};

// One tile spans all the vectors y. blockIdx.y counts the tiles down, and blockIdx.z the problems.
struct DirectProductsLaunch {
  SideOperand x, y;
  std::int64_t n;
  SumsOperand sums;
  RetirementTree tree;
};

// blockIdx.x selects the tile and blockIdx.y its part of the elements. Each block leaves a
// column-major tile of partial sums in `partials`, for a merging kernel.
struct StagedProductsLaunch {
  SideOperand x, y;
  std::int64_t n;
  TileGrid grid;
  WarpLayout warps;  // for plain sums
  StageLayout stage;
  int elements_log2;  // of each vector in a stage
  void *partials;
};

struct MergeLaunch {
  SumsOperand sums;
  TileGrid grid;
  const void *partials;
  int m, k, parts;
  int subgroups_log2;  // of the threads that share a sum
};

// blockIdx.z selects the problem.
struct UpdateLaunch {
  SideOperand x, y;
  std::int64_t n;
  FactorsOperand a;
  math::Z alpha, beta;
  bool scales_a, reads_y, scales_y;  // alpha is not 1, beta is not 0, and beta is not 1
  // For a staged kernel.
  WarpLayout warps;
  StageLayout stage;
  int depth_log2;  // of the vectors x in a stage
  int a_word_log2;
};

struct GramSchmidtLaunch {
  StagedProductsLaunch products;
  FactorsOperand a;
};

}  // namespace mvr::cuda
