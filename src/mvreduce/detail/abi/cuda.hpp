// What the host hands to a generated kernel, and what it knows of one.
#pragma once

#include <cstdint>

namespace mvr::cuda {

inline constexpr int block_threads = 256;
inline constexpr int warp_threads = 32;

// How the partial results of a vector's shares are merged: in teams of `fan_in`, whose results are
// merged in the same way. All levels together have `slots` slots for each vector, and as many
// counters for each group of vectors. Both are all zeros between launches.
struct Tree {
  std::uint64_t *partials;
  unsigned *tickets;
  unsigned fan_in, slots;
  unsigned per_fan_in;  // 2^32 / fan_in, rounded up, which spares kernels a division
};

// A slot holds the totals and a key, in whole 16-byte words: see parcels.cuh.
constexpr int parcel_bytes(int totals_bytes) { return totals_bytes / 16 * 16 + 16; }
// It is seldom in any totals, so a second key is seldom tried.
inline constexpr std::uint32_t first_parcel_key = 0x7ff5a5a5;

// The slots that a thread loads at once. Twice as many cost dotc_z at 49,152 x 1 another 0.3 us.
constexpr int parcels_in_flight(int totals_bytes) {
  return parcel_bytes(totals_bytes) <= 32 ? 64 / parcel_bytes(totals_bytes) : 1;
}
inline constexpr int terms_in_flight = 6;  // the same, in the block forms

// A thread works on packs: runs of consecutive elements that it loads together. It starts at pack
// share * share_step + lane * lane_step, and takes every row_step-th until it has gone `reach`.
struct Launch {
  std::int64_t n, count, first_index;
  std::int64_t share_step, lane_step, reach;
  Tree tree;
  unsigned row_step;
  unsigned stub;  // if not 0, the packs from a thread's first to a last tile that is mostly empty
  unsigned vectors_per_block;
  unsigned lanes_log2;          // of the threads that a block gives to each of its vectors
  unsigned prefetching_groups;  // those whose blocks may start before the last kernel has ended
  bool interleaved;             // whether neighbouring threads take neighbouring vectors
  bool has_heads;               // the wide packs of a vector start at its first 16-byte boundary
  bool is_brief;                // a block has only a few tiles
  bool keeps_totals;            // the first result takes them, and nothing is finalised
};

// In bytes. A null `first` means that the Table lists the vectors, from word `stride`.
struct VectorOperand {
  char *first;
  std::int64_t inc, stride;
};

// In words. Null data means that the values are in the Table, from word `offset`.
struct CoefficientOperand {
  const std::uint64_t *data;
  std::int64_t stride;
  std::int64_t offset;
};

// A tagged result goes to mapped host memory, where each 32-bit half travels in a word of its own
// beside a set bit. The host sees from the data itself that it has come, so no fence is needed,
// and no value has to be kept back as a sentinel.
struct ResultOperand {
  std::uint64_t *data;
  bool tagged;
};

inline constexpr std::uint64_t result_tag = std::uint64_t{1} << 32;

inline constexpr int most_table_words = 192;

// What a kernel needs from host memory. A little travels in the launch itself; more is uploaded.
template <int Words>
struct Table {
  static_assert(Words <= most_table_words);

  const std::uint64_t *uploaded;
  std::uint64_t words[Words];
};

template <class Operand, int Count>
struct Operands {
  Operand at[Count > 0 ? Count : 1];
};

// For the kernels of the block forms. Entry (i, j) of the matrix is at i * row_step + j *
// column_step.
struct BlockLaunch {
  VectorOperand x, y;
  std::int64_t n, row_step, column_step;
  ResultOperand matrix;
  ResultOperand mirror;  // if not null, the conjugate transpose goes here
  Tree tree;
  int m, k;
  bool upper;    // x and y are one set, and only the upper triangle is computed
  bool swapped;  // x and y have changed places, so entries are to be conjugated
};

inline constexpr int block_table_words = 32;
inline constexpr int pair_tile_side = 4;

// Gives a kernel's CUfunction, through the CUDA runtime that its code was linked with.
using Resolve = int (*)(void **function);

// A functor has up to three kernels. Where it lacks one, the narrow one stands in.
enum class Form {
  // Needs contiguous vectors whose packs are aligned to their size or to 16 bytes, if need be after
  // a few first elements. It also needs written vectors to be passed once only, which spares it the
  // registers for keeping twins in step.
  wide,
  narrow,  // takes anything
  solo,    // gives each vector one thread, and has so few registers that many more are at work
};

struct Kernel {
  Resolve resolve;
  int width;  // elements in a pack
  int rows;   // packs that a thread has in flight
  Form form;
};

struct Kernels {
  Kernel wide, narrow, solo;
  int totals_bytes;
  int table_words;
  bool ordered;  // has a combiner that does not commute
};

// A thread of a scan takes this many bytes of a row. A launch takes up to 32^3 tiles of a row.
inline constexpr int scan_thread_bytes = 128, scan_levels = 3;

// What the tiles of a scan tell each other. Each word is half a value beside the launch's tag, so
// what an earlier launch left is told apart, and nothing has to be cleared.
struct ScanScratch {
  static constexpr int capacity = 1 << 16;

  std::uint64_t entries[4 * capacity];
  std::uint64_t carries[2][2];  // a row's value so far, from one launch to the next
  unsigned launches, tickets;
};

struct ScanLaunch {
  VectorOperand x, y;
  std::int64_t n, count;
  ScanScratch *scratch;
  const std::uint64_t *carry_in;  // null at the start of a row
  std::uint64_t *carry_out;       // null at its end
  unsigned tiles, entries;        // of each row
  unsigned lanes_log2;            // of the threads that a block gives to each row
  bool exclusive;
};

struct ScanKernels {
  Resolve by_tiles, by_threads;
};

}  // namespace mvr::cuda
