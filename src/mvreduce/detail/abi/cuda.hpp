// What the CUDA back end hands to a generated kernel, and what it knows of one.
#pragma once

#include <mvreduce/detail/abi/key.hpp>
#include <mvreduce/detail/abi/messages.hpp>
#include <mvreduce/detail/abi/selection.hpp>
#include <mvreduce/detail/abi/tuning.hpp>
#include <mvreduce/detail/abi/window.hpp>
#include <mvreduce/detail/numeric/integers.hpp>

namespace mvr::cuda {

using detail::Form, detail::KernelKey, detail::Mode;
namespace tuning = detail::tuning;

inline constexpr int block_threads = 256;
inline constexpr int warp_threads = 32;
inline constexpr int block_warps = block_threads / warp_threads;

// Who is using a graph's scratch memory: see grid/scratch_users.cuh. Direct calls pass null for it.
struct ScratchUsers {
  unsigned long long tokens;
  unsigned is_locked;  // by a call of several launches
};

// The scratch memory and the shape of the tree in which a vector's blocks merge their partial
// results. Each node of the tree merges up to `fan_in` of them. Over all levels there are `slots`
// slots for each vector, and as many counters for each group of vectors that share their blocks.
// Slots and counters are all zeros between launches.
struct RetirementTree {
  std::uint64_t *partials;
  unsigned *counters;
  ScratchUsers *users;
  unsigned fan_in, slots;
  unsigned per_fan_in;  // 2^32 / fan_in, rounded up, which spares kernels a division

  RetirementTree() = default;
  MVR_INLINE RetirementTree(std::uint64_t *partials, unsigned *counters, unsigned blocks,
                            unsigned fan_in, ScratchUsers *users = nullptr)
      : partials(partials),
        counters(counters),
        users(users),
        fan_in(fan_in),
        slots(slots_for(blocks, fan_in)),
        per_fan_in(~0U / fan_in + 1) {}

  MVR_INLINE static constexpr unsigned slots_for(unsigned blocks, unsigned fan_in) {
    unsigned slots = 0;
    for (unsigned width = blocks; width > 1; width = (width - 1) / fan_in + 1) slots += width;
    return slots;
  }
};

// A slot holds an accumulator and a key, in whole 16-byte words: see grid/partials.cuh.
MVR_INLINE constexpr int slot_bytes(int accumulator_bytes) {
  return accumulator_bytes / 16 * 16 + 16;
}
// Few accumulators contain this value, so a second key is seldom needed.
inline constexpr std::uint32_t first_partial_key = 0x7ff5a5a5;

// The slots that a merging thread loads at once.
MVR_INLINE constexpr int slots_in_flight(int accumulator_bytes) {
  const int slots = tuning::kernel::slot_bytes_in_flight / slot_bytes(accumulator_bytes);
  return slots > 0 ? slots : 1;
}

// The index of a vector's element 0. Across ranks, part of it may be known only on the device.
struct FirstIndex {
  std::int64_t known;
  const double *more;

  [[nodiscard]] MVR_INLINE std::int64_t value() const {
    return known + (more != nullptr ? static_cast<std::int64_t>(*more) : 0);
  }
};

// A thread works on packs, which are runs of consecutive elements that it loads together. Its first
// is pack `block * block_step + thread_rank * thread_step`. From there it takes every `row_step`-th
// pack, until it has gone `reach` packs.
struct Launch {
  std::int64_t n, count;
  FirstIndex first_index;
  std::int64_t block_step, thread_step, reach;
  RetirementTree tree;
  unsigned row_step;
  unsigned tile_rows;  // of a strided kernel, which in a view may count its tiles one by one
  unsigned tail_tile;  // if not 0, the packs from a thread's first to a mostly empty last tile
  unsigned vectors_per_block;
  unsigned threads_log2;      // of the threads that a block gives to each of its vectors
  unsigned prefetching_rows;  // of the grid: those that may start before the last kernel has ended
  bool interleaved;           // neighbouring threads take neighbouring vectors
  bool groups_first;          // blockIdx.x selects the group, and blockIdx.y the part of it
  bool peels;                 // the elements before a 16-byte boundary are taken one by one
  bool early_ticket;          // a block asks for its retirement ticket before it reads
  bool keeps_accumulators;    // they are written to the first result, and nothing is finalised
};

// For a fused kernel. blockIdx.y selects the vector, which is cut into gridDim.x stripes. A row is
// one pack for each thread of a block, and the stripes take the vector's rows in turn.
struct FusedLaunch {
  std::int64_t n;
  std::uint64_t *partials;  // for each vector, a slot for each stripe and pass
  unsigned *counters;       // for each vector, fused_counters(stripes)
  int rows;                 // in a stripe
  int first_held, held;     // the rows that stay in shared memory between passes
  unsigned patience;        // the polls after which a block adopts stripes that are still missing
  unsigned count, threads_log2;  // of short vectors, and of the threads that each of them has
  bool spills_from_l2;  // the vectors are too long for it, so it is told which lines to evict first
  bool peels;
};

inline constexpr int max_stripes = 2 * block_threads;
MVR_INLINE constexpr unsigned fused_counters(unsigned stripes) { return stripes + 2; }

// The steps are in bytes. If `first` is null, the Table lists the vectors from word `stride` on.
// A gathered field has its number of sites in `inc`.
struct VectorOperand {
  char *first;
  std::int64_t inc, stride;
};

// The stride is in words. If `data` is null, the values are in the Table from word `offset` on.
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
// Beside the tag, this says that only_if was false, and the host is to leave its value alone.
inline constexpr std::uint64_t skipped_tag = std::uint64_t{1} << 33;

inline constexpr int max_table_words = 192;

// What a kernel needs from host memory. A little travels in the launch itself; more is uploaded.
template <int Words>
struct Table {
  static_assert(Words <= max_table_words);

  const std::uint64_t *uploaded;
  std::uint64_t words[Words];
};

template <class Operand, int Count>
struct Operands {
  Operand at[Count > 0 ? Count : 1];
};

// What a kernel has found wrong with numbers that the host could not see. It leaves the kind in the
// low byte of a word of mapped host memory, and the number at fault above that.
enum class Fault : std::uint8_t { none, offsets, gathered_site };

// Where a launch's vectors lie in the fields of its operands.
struct View {
  detail::Selection selection;             // of whose offsets a kernel only asks if there are any
  std::int64_t n;                          // the length of a line
  std::int64_t first_vector, first_field;  // of the call's, to which the operands point
  // If this is not 0, the Table has so many words for each operand, from word `strides` on: the
  // strides of the selection's axes, and then of its site's. An operand's inc is then between
  // sites.
  int pitch, strides;
  CoefficientOperand offsets;
  std::uint64_t *fault;
};

// For a kernel that takes a view. If a vector has several lines, the Launch counts tiles in place
// of packs, and so does the selection. The rows of a tile lie along one line, `row_distance` packs
// apart.
struct StridedLaunch : Launch {
  View view;
  std::int64_t line_packs;
  unsigned row_distance, tile_span;
  bool is_reordered;  // the batch's axes are in the order of memory, and not in that of the results
};

// For a kernel of segments. blockIdx.y selects a line, and blockIdx.x an equal share of its work.
struct SegmentsLaunch {
  View view;
  std::int64_t first_segment, segments;  // of each line
  std::uint64_t *partials;               // for each line, two slots for each block
  unsigned *counters;                    // for each line, segment_counters(blocks)
  ScratchUsers *users;
};

MVR_INLINE constexpr unsigned segment_counters(unsigned blocks) { return blocks + 3; }

// For a generated all-pairs kernel. Entry (i, j) of the matrix is at i + j * column_step.
struct PairsLaunch {
  VectorOperand x, y;
  ResultOperand matrix;
  std::int64_t column_step;
  int m, k;
};

inline constexpr int block_table_words = 32;
inline constexpr int pair_tile_side = 4;

// For a functor of sites. blockIdx.x counts the tiles of weights fastest, then the blocks of a
// group of vectors, and then the groups.
struct SiteLaunch {
  View view;
  detail::Weights weights;
  FirstIndex first_index;
  RetirementTree tree;
  unsigned count, blocks, weight_tiles;
  unsigned threads_log2;  // of the threads that a block gives to each vector: a warp or more
  unsigned side_by_side;  // if not 0, the groups are so many, and come before their blocks
  unsigned strip;         // if not 0, the width of a strip: see cuda/sites/strips.cuh
  unsigned prefetched;  // a bit for each vector parameter that the first vector prefetches for all
  bool vectorised;      // sites that lie one after the other are contiguous and aligned
  bool keeps_accumulators;
};

inline constexpr int site_threads = 128;

// For the block form of a projected inner product. A group is a tile of the matrix, for one slice
// and one tile of weights, and its sites are divided among `parts` blocks.
struct SitePairsLaunch {
  VectorOperand x, y;
  detail::Selection selection;
  detail::Weights weights;
  std::int64_t n, ld;
  mvr_z *matrix;
  unsigned *counters;  // two for each group, unless it has one part
  ScratchUsers *users;
  int rows, columns;
  unsigned parts;
};

inline constexpr int site_pairs_side = 32, site_pairs_weights = 8;

// Where a kernel's code is. resolve(source, &function) gives its CUfunction in the current CUDA
// context, and returns a cudaError_t. A kernel that nvcc compiled needs no `source`: see
// kernel/resolve.cuh. For one that was compiled at run time, `source` leads to its image, and must
// outlive every mvr_context that has called it.
struct KernelCode {
  int (*resolve)(const void *source, void **function);
  const void *source;
};

struct Kernel {
  KernelKey key;
  KernelCode code;
  // The elements in a pack, or the weights that a block projects on, or in a kernel of messages the
  // threads for each accumulator.
  int width;
  int rows;                 // the packs that a thread has in flight, or the sites that a block has
  int accumulator_bytes;    // or of a block's slots, in a fused kernel or one of sites
  int table_words;          // the size of its Table parameter
  int held_bytes;           // for each row that a thread of a fused kernel keeps in shared memory
  int shared_bytes = 0;     // the dynamic shared memory that it needs, if that is fixed
  int resident_blocks = 0;  // of a fused kernel: the blocks that share a multiprocessor
  int fan_in = 0;           // of a kernel of sites: the partial results that one block merges
};

// A thread of a scan takes this many bytes of a row. A launch takes up to 32^3 tiles of a row, or
// 16^3 if the rows are interleaved.
inline constexpr int scan_thread_bytes = 128, scan_levels = 3;
// A block takes this many long interleaved rows, or up to `max_scan_rows` short ones.
inline constexpr int long_scan_rows = 16, max_scan_rows = 64;

// What the tiles of a scan tell each other. Each word is half a value beside the launch's tag, so
// what an earlier launch left is told apart, and nothing has to be cleared.
struct ScanScratch {
  static constexpr int capacity = 1 << 16, max_carried_rows = 1 << 12;

  struct alignas(16) Counters {
    unsigned launches, tickets;
  } *counters;
  std::uint64_t *entries;
  std::int64_t words;  // at `entries`
  ScratchUsers *users;
};

struct ScanLaunch {
  VectorOperand x, y;
  std::int64_t n, count;
  ScanScratch scratch;            // empty if a row is one tile
  const std::uint64_t *carry_in;  // each row's running value; null for the identity
  std::uint64_t *carry_out;       // the same afterwards; null if it is not wanted
  unsigned tiles, entries;        // of each row
  unsigned threads_log2;          // of the threads that a block gives to each row
  bool exclusive;
  bool only_carries;  // y is not written
};

struct SegmentScanLaunch : SegmentsLaunch {
  VectorOperand x, y;
  bool exclusive, backward;
};

inline constexpr int segment_scan_table_words = 32;

struct ScanKernels {
  KernelCode by_tiles, across_rows, by_threads, by_segments;
  Kernel messages;
};

}  // namespace mvr::cuda
