#include <mvreduce/detail/numeric/integers.hpp>
#include <backends/cuda/dispatch/policy.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace mvr::cuda {
namespace {

using namespace detail;
using std::int64_t;

// Each figure is a time on an H100, over the floor if it has no unit, for the case named, with the
// value and without.
constexpr struct {
  // A vector of this many tiles goes to one block: a second tile costs less than the counter.
  int64_t most_unshared_tiles = 2;
  // So does one of this many, among enough others. nrm2_d, 8,209 x 1,031: 1.01 and 1.23.
  int64_t most_tiles_among_many = 5, many_groups = 100;
  // And any, where the vectors alone make dozens of waves.
  int64_t most_shared_groups = 1 << 14;
  // A warp takes a vector of three to this many tiles, and needs no barrier, once warps fill half
  // of the card. nrm2_d, 2,053 x 12,007: 1.00 and 1.19.
  int64_t most_warp_tiles = 5;
  // With larger totals, also one of two tiles. Binned dotc_z, 256 x 131,072: 1.01 and 1.34.
  int64_t most_small_totals_bytes = 32;
  // Reading blocks live long. dotc_z, 12,582,912 x 1 on an H200: 1.01, and 1.04 at 8.
  int64_t tiles_per_reading_block = 32;
  int64_t most_waves = 16;
  // Blocks that start early fill whichever multiprocessors are free first, so a wave with gaps is
  // lopsided. dotc_s, 262,144 x 256: 1.02, and 1.11 at 65%. nrm2_z, 49,152 x 12: 0.93 and 1.16.
  int64_t least_percent_of_wave = 90;
  // Blocks of a few tiles lose more by retiring. nrm2_s, 70,001 x 140: 1.01 and 1.12.
  int64_t few_tiles = 8, least_percent_of_short_wave = 75;
  // Writing blocks take one short run each, once there are waves enough. cg_update_z, 786,432 x 12:
  // 0.99 and 1.03. A block that also retires takes two tiles (1.03 with one), or four of one row.
  int64_t least_waves_of_runs = 4;
  // Interleaved vectors are read a cache line across. dotc_z, 262,144 x 256: 1.03, and 1.27 at 64.
  int64_t bytes_across = 128;
  // A few are read whole. dotc_z, 786,432 x 12: 1.04 and 1.38. Floats go 16 across while there are
  // few, which shortens the last block's merge. nrm2_s, 165,888 x 48: 1.02 and 1.16.
  int64_t few_vectors = 16, few_floats = 64;
  // In a small call, a merge longer than this gets one block to a multiprocessor, or two if there
  // is one group with small totals. nrm2_z interleaved, 49,152 x 12: 6.9 us and 8.0.
  int64_t most_merged_bytes = 32 << 10;
  // A longer merge is done in two levels. dotc_z interleaved, 49,152 x 12: 9.6 us and 15.8.
  int64_t most_rounds_of_merge = 3;
  // A small call is spread this thinly. nrm2_s, 49,152 x 1: 3.1 us and 3.4.
  int64_t least_blocks = 48;
  // See Retirement. dotc_z, 49,152 x 3: 4.1 us and 5.0. Longer or interleaved ones lose.
  int64_t most_brief_tiles = 4;
  // A block pays for a last tile that is mostly empty as for a full one. So a stub of a quarter or
  // less is prefetched. dotc_d, 2,111 x 5,003: 0.99 and 1.08. Warps and longer vectors lose.
  int64_t most_tiles_before_stub = 2, least_stubs_in_tile = 4;
  // A vector of one to one and a half tiles gets half a block, if there are this many waves of
  // them: more where it is only slightly over. dotc_d, 3,001 x 887: 17.0 us and 18.4.
  int64_t least_waves_of_halves = 1, least_waves_of_slight_halves = 4;
  // Fewer lanes would prefetch parts of lines. nrm2_d, 12 x 1,048,576: 1.01 and 1.10.
  int64_t least_prefetching_lanes = 8;
  // Many vectors of a few bytes go to the solo kernel. nrm2_s, 4 x 1,048,576: 0.84 and 1.38.
  int64_t most_solo_bytes = 40, least_solo_vectors = 1 << 16;
  // Vectors that are out of line still get wide loads. nrm2_s, 25 x 1,048,576: 1.03 and 1.40.
  int64_t least_headed_elements = 16;
} policy;

// Rounding up to whole layers of the grid would add groups that have no counters.
static_assert(policy.most_shared_groups <= grid_y_limit);

constexpr int block_log2 = floor_log2(block_threads), warp_log2 = floor_log2(warp_threads);
constexpr int sector_bytes = 32;

// How a block's threads are dealt out to vectors.
struct Block {
  int64_t vectors;
  int lanes_log2;
  bool interleaved;

  [[nodiscard]] int64_t lanes() const { return int64_t{1} << lanes_log2; }
  [[nodiscard]] int64_t threads() const { return round_up(vectors * lanes(), warp_threads); }
};

// Whether x is contiguous, and each of its vectors is as many elements short of a 16-byte boundary
// as that of y.
bool is_in_step(const VectorArgument &x, const VectorArgument &y, int64_t count, int64_t size) {
  const auto address = [&](const VectorArgument &of, int64_t v) {
    return reinterpret_cast<std::uintptr_t>(of.from(v, size).pointer(0));
  };
  for (int64_t v = 0; v < (x.listed || y.listed ? count : std::min<int64_t>(count, 2)); ++v) {
    if (address(x, v) % size != 0 || (address(x, v) - address(y, v)) % 16 != 0) return false;
  }
  return x.inc == 1;
}

// Enough lanes to take a vector in one tile each. Short vectors then share a warp.
Block block_along(int64_t thread_tiles, int64_t count, int64_t resident_blocks,
                  bool has_large_totals) {
  int lanes_log2 = std::min(ceil_log2(thread_tiles), block_log2);
  const int64_t over_a_block = thread_tiles - block_threads;
  const int64_t waves_of_halves = over_a_block > warp_threads ? policy.least_waves_of_halves
                                                              : policy.least_waves_of_slight_halves;
  if (lanes_log2 > warp_log2 + (has_large_totals ? 0 : 1) &&
      thread_tiles <= warp_threads * policy.most_warp_tiles &&
      2 * count * warp_threads >= resident_blocks * block_threads) {
    lanes_log2 = warp_log2;
  } else if (over_a_block > 0 && over_a_block <= block_threads / 2 &&
             count >= waves_of_halves * resident_blocks) {
    lanes_log2 = block_log2 - 1;
  }
  return {std::min<int64_t>(block_threads >> lanes_log2, count), lanes_log2, false};
}

// Enough interleaved vectors side by side to use whole cache lines, and more if they are short.
Block block_across(int64_t thread_tiles, int64_t count, int64_t element_bytes) {
  int64_t across = policy.bytes_across / element_bytes;
  if (count <= std::max(across, policy.few_vectors)) {
    across = count;
  } else if (count <= policy.few_floats) {
    across = std::min(across, policy.few_vectors);
  }
  const int lanes_log2 = std::min(ceil_log2(thread_tiles), floor_log2(block_threads / across));
  const int64_t most = block_threads >> lanes_log2;
  const int64_t even =
      round_up(ceil_div(count, ceil_div(count, most)), sector_bytes / element_bytes);
  return {std::min({most, even, count}), lanes_log2, true};
}

Block block_for(const Work &work, const Kernel &kernel, int64_t totals_bytes, const Room &room) {
  if (kernel.form == Form::solo) return {std::min<int64_t>(block_threads, work.count), 0, false};
  const int64_t thread_tiles = ceil_div(work.n / kernel.width, kernel.rows);
  return work.interleaved
             ? block_across(thread_tiles, work.count, work.functor.vectors[0].element_bytes)
             : block_along(thread_tiles, work.count, room.multiprocessors * room.blocks_on_each,
                           totals_bytes > policy.most_small_totals_bytes);
}

// A call as groups of vectors, each of so many tiles of a block, on a card that holds a wave of
// blocks.
struct Grid {
  Grid(const Work &work, const Kernel &kernel, int64_t totals_bytes, const Room &room)
      : work(work),
        kernel(kernel),
        room(room),
        totals_bytes(totals_bytes),
        block(block_for(work, kernel, totals_bytes, room)) {}

  // The blocks among which each group is split.
  [[nodiscard]] int64_t shares() const {
    if (kernel.form == Form::solo || tiles <= policy.most_unshared_tiles ||
        groups > policy.most_shared_groups)
      return 1;
    if (in_runs)
      return ceil_div(tiles, work.functor.results.size == 0 ? 1 : kernel.rows > 1 ? 2 : 4);
    if (!block.interleaved && tiles <= policy.most_tiles_among_many && groups >= policy.many_groups)
      return 1;
    if (2 * groups * tiles <= room.multiprocessors)
      return std::clamp(policy.least_blocks / groups, tiles, rows);
    if (waves <= 1 && block.vectors * totals_bytes * wave / groups > policy.most_merged_bytes) {
      const int64_t on_each = groups == 1 && totals_bytes <= policy.most_small_totals_bytes ? 2 : 1;
      return std::min(on_each * room.multiprocessors / groups, rows);
    }
    return std::min(shares_in_full_waves(), rows);
  }

  [[nodiscard]] int64_t fan_in(int64_t shares) const {
    const int64_t at_once = block.lanes() * parcels_in_flight(static_cast<int>(totals_bytes));
    if (shares <= policy.most_rounds_of_merge * at_once) return shares;
    return std::max(at_once, static_cast<int64_t>(std::ceil(std::sqrt(shares))));
  }

  [[nodiscard]] int64_t shares_in_full_waves() const {
    const double wanted = block.interleaved ? 1 : waves / policy.tiles_per_reading_block;
    const int64_t most = waves <= 1 ? wave / groups : tiles;
    for (auto rounds = static_cast<int64_t>(std::clamp<double>(wanted, 1, policy.most_waves));;
         ++rounds) {
      const int64_t shares = wave * rounds / groups;
      const int64_t percent = tiles < policy.few_tiles * shares ? policy.least_percent_of_short_wave
                                                                : policy.least_percent_of_wave;
      if (shares >= most || rounds == policy.most_waves ||
          100 * shares * groups >= percent * wave * rounds) {
        return std::min(shares, most);
      }
    }
  }

  // Where a thread's last tile starts, if that is worth a prefetch, and otherwise 0.
  [[nodiscard]] int64_t stub(int64_t shares) const {
    if (shares > 1 || block.interleaved || work.functor.site > 1 ||
        block.lanes_log2 < block_log2 - 1)
      return 0;
    const int64_t rest = packs % tile;
    const bool is_stub = rest > 0 && rest * policy.least_stubs_in_tile <= tile;
    return is_stub && packs / tile <= policy.most_tiles_before_stub ? packs - rest : 0;
  }

  const Work &work;
  const Kernel &kernel;
  const Room &room;
  int64_t totals_bytes;
  Block block;
  int64_t packs = work.n / kernel.width;
  int64_t groups = ceil_div(work.count, block.vectors);
  int64_t rows = ceil_div(packs, block.lanes());
  int64_t tile = block.lanes() * kernel.rows;
  int64_t tiles = ceil_div(packs, tile);
  int64_t wave = room.blocks_on_each * block_threads / block.threads() * room.multiprocessors;
  double waves =
      static_cast<double>(groups) * static_cast<double>(tiles) / static_cast<double>(wave);
  bool in_runs = writes(work.functor) && !block.interleaved && waves >= policy.least_waves_of_runs;
};

}  // namespace

Split split_into(int64_t shares, int64_t fan_in, int64_t bytes) {
  fan_in = std::max<int64_t>(fan_in, 2);
  for (shares = std::min(shares, partials_bytes / bytes); shares > 1; --shares) {
    int64_t slots = 0;
    for (int64_t width = shares; width > 1; width = ceil_div(width, fan_in)) slots += width;
    if (slots * bytes <= partials_bytes) {
      return {static_cast<unsigned>(shares), static_cast<unsigned>(fan_in),
              static_cast<unsigned>(slots)};
    }
  }
  return {1, 2, 0};
}

bool mostly_interleaved(const Functor &functor, const Call &call) {
  int votes = 0;
  for (int i = 0; call.n > 1 && call.count > 1 && i < functor.vectors.size; ++i) {
    if (call.vectors[i].stride != 0) votes += is_interleaved(call.vectors[i]) ? 1 : -1;
  }
  return votes > 0;
}

bool has_whole_packs(const VectorArgument &x, int64_t count, int64_t width, int64_t element_bytes) {
  std::uintptr_t addresses = static_cast<std::uintptr_t>(count > 1 ? x.stride : 0) * element_bytes;
  for (int64_t v = 0; v < x.pointers(count); ++v)
    addresses |= reinterpret_cast<std::uintptr_t>(x.pointer(v));
  return (width == 1 || x.inc == 1) && addresses % std::gcd(16, width * element_bytes) == 0;
}

Choice choose_kernel(const Functor &functor, const Call &call) {
  const Kernels &kernels = *functor.cuda;
  if (call.n == 0) return {kernels.wide, false};
  if (kernels.solo.form == Form::solo && call.count >= policy.least_solo_vectors &&
      call.n <= policy.most_solo_bytes / functor.vectors.size / functor.vectors[0].element_bytes) {
    return {kernels.solo, false};
  }
  const int64_t width = kernels.wide.width;
  bool aligned = !kernels.ordered || call.n % width == 0;  // edges are taken out of turn
  for (int i = 0; i < functor.vectors.size; ++i) {
    const VectorArgument &x = call.vectors[i];
    const int64_t size = functor.vectors[i].element_bytes;
    for (int j = 0; functor.vectors[i].written && j < functor.vectors.size; ++j) {
      if (j != i && start_together(x, call.vectors[j], call.count)) return {kernels.narrow, false};
    }
    aligned = aligned && has_whole_packs(x, call.count, width, size);
  }
  if (aligned) return {kernels.wide, false};
  bool with_heads =
      !kernels.ordered && functor.site == 1 && width > 1 && call.n >= policy.least_headed_elements;
  for (int i = 0; with_heads && i < functor.vectors.size; ++i) {
    const int64_t size = functor.vectors[i].element_bytes;
    with_heads =
        size * width == 16 && is_in_step(call.vectors[i], call.vectors[0], call.count, size);
  }
  return {with_heads ? kernels.wide : kernels.narrow, with_heads};
}

Plan plan(const Work &work, const Kernels &kernels, const Kernel &kernel, const Room &room) {
  const Grid grid(work, kernel, kernels.totals_bytes, room);
  const Block &block = grid.block;
  const int64_t packs = grid.packs, lanes = block.lanes();
  const int64_t wanted = grid.shares();
  const Split split =
      split_into(wanted, grid.fan_in(wanted), work.count * parcel_bytes(kernels.totals_bytes));
  const int64_t shares = split.shares;

  Launch launch{};
  launch.n = work.n;
  launch.count = work.count;
  launch.vectors_per_block = block.vectors;
  launch.lanes_log2 = block.lanes_log2;
  launch.interleaved = block.interleaved;
  launch.is_brief =
      shares > 1 && !block.interleaved && grid.tiles <= policy.most_brief_tiles * shares;
  if (work.functor.site == 1 && (block.interleaved || lanes >= policy.least_prefetching_lanes)) {
    launch.prefetching_groups = ceil_div(grid.wave, shares);
  }
  if (kernels.ordered) {  // each thread takes one run of packs, and the runs lie in order
    launch.reach = launch.lane_step = ceil_div(packs, shares * lanes);
    launch.share_step = lanes * launch.reach;
    launch.row_step = 1;
  } else if (grid.in_runs) {  // each block takes one run
    launch.reach = launch.share_step = round_up(ceil_div(packs, shares), lanes);
    launch.lane_step = 1;
    launch.row_step = lanes;
  } else {  // the blocks sweep the vector together
    launch.reach = packs;
    launch.lane_step = 1;
    launch.share_step = lanes;
    launch.row_step = shares * lanes;
    launch.stub = grid.stub(shares);
  }
  return {launch, split, static_cast<unsigned>(block.threads())};
}

}  // namespace mvr::cuda
