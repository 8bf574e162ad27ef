#include <mvreduce/core/arithmetic.hpp>
#include <mvreduce/cuda/policy.hpp>

#include <algorithm>
#include <numeric>

namespace mvr::cuda {
namespace {

using namespace detail;
using std::int64_t;

// Each figure is a time over the floor on an H100, for the case named, with the value and without.
constexpr struct {
  // A vector of this many tiles goes to one block: a second tile costs less than the counter.
  int64_t most_solo_tiles = 2;
  // A warp takes a vector of up to this many tiles, and needs no barrier. Level from 0 to 16.
  int64_t most_warp_tiles = 4;
  // Reading blocks live long. dotc_z, 12,582,912 x 1 on an H200: 1.01, and 1.04 at 8.
  int64_t tiles_per_reading_block = 32;
  int64_t most_waves = 16;
  // Blocks that start early fill whichever multiprocessors are free first, so a wave with gaps is
  // lopsided. dotc_s, 262,144 x 256: 1.02, and 1.11 at 65%. nrm2_z, 49,152 x 12: 0.93 and 1.16.
  int64_t least_percent_of_wave = 90;
  // Writing blocks take one short run each, once there are waves enough. cg_update_z, 786,432 x 12:
  // 0.99 and 1.03. A block that also retires takes two tiles (1.03 with one), or four of one row.
  int64_t least_waves_of_runs = 4;
  // Interleaved vectors are read a cache line across. dotc_z, 262,144 x 256: 1.03, and 1.27 at 64.
  int64_t bytes_across = 128;
  // A few are read whole. dotc_z, 786,432 x 12: 1.04 and 1.38. Floats go 16 across while there are
  // few, which shortens the last block's merge. nrm2_s, 165,888 x 48: 1.02 and 1.16.
  int64_t few_vectors = 16, few_floats = 64;
  // In a small call, a merge longer than this gets one block to a multiprocessor.
  // nrm2_z interleaved, 49,152 x 12: 1.18 and 1.31.
  int64_t most_merged_bytes = 32 << 10;
  // Fewer lanes would prefetch parts of lines. nrm2_d, 12 x 1,048,576: 1.01 and 1.10.
  int64_t least_prefetching_lanes = 8;
} policy;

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

// Enough lanes to take a vector in one tile each. Short vectors then share a warp.
Block block_along(int64_t thread_tiles, int64_t count, int64_t resident_blocks) {
  const bool fills_card = count * warp_threads >= resident_blocks * block_threads;
  const bool by_warps = fills_card && thread_tiles <= warp_threads * policy.most_warp_tiles;
  const int lanes_log2 = std::min(ceil_log2(thread_tiles), by_warps ? warp_log2 : block_log2);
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

// The shares of each group that make at least `waves` waves of blocks, all nearly full.
int64_t shares_in_waves(int64_t waves, int64_t wave, int64_t groups, int64_t most) {
  const auto shares = [&] { return wave * waves / groups; };
  while (shares() < most && waves < policy.most_waves &&
         100 * shares() * groups < policy.least_percent_of_wave * wave * waves) {
    ++waves;
  }
  return std::min(shares(), most);
}

}  // namespace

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

bool can_load_wide(const Functor &functor, const Call &call) {
  const int64_t width = functor.cuda->wide.width;
  if (call.n == 0) return true;
  if (functor.cuda->ordered && call.n % width != 0) return false;  // the tail would be out of turn
  for (int i = 0; i < functor.vectors.size; ++i) {
    const VectorArgument &x = call.vectors[i];
    if (!has_whole_packs(x, call.count, width, functor.vectors[i].element_bytes)) return false;
    for (int j = 0; functor.vectors[i].written && j < functor.vectors.size; ++j) {
      if (j != i && start_together(x, call.vectors[j], call.count)) return false;
    }
  }
  return true;
}

Plan plan(const Work &work, const Kernels &kernels, const Kernel &kernel, const Room &room) {
  const Functor &functor = work.functor;
  const int64_t packs = work.n / kernel.width, thread_tiles = ceil_div(packs, kernel.rows);
  const Block block =
      work.interleaved
          ? block_across(thread_tiles, work.count, functor.vectors[0].element_bytes)
          : block_along(thread_tiles, work.count, room.multiprocessors * room.blocks_on_each);
  const int64_t lanes = block.lanes();
  const int64_t groups = ceil_div(work.count, block.vectors), tiles = ceil_div(thread_tiles, lanes);
  const int64_t wave = room.blocks_on_each * block_threads / block.threads() * room.multiprocessors;
  const int64_t totals_bytes = kernels.totals_bytes;
  const double waves =
      static_cast<double>(groups) * static_cast<double>(tiles) / static_cast<double>(wave);
  const bool in_runs = writes(functor) && !block.interleaved && waves >= policy.least_waves_of_runs;

  int64_t shares = 0;
  if (tiles <= policy.most_solo_tiles || groups > ticket_count) {
    shares = 1;
  } else if (in_runs) {
    shares = ceil_div(tiles, functor.results.size == 0 ? 1 : kernel.rows > 1 ? 2 : 4);
  } else if (2 * groups * tiles <= room.multiprocessors) {
    shares = tiles;
  } else if (waves <= 1 &&
             block.vectors * totals_bytes * wave / groups > policy.most_merged_bytes) {
    shares = std::min(room.multiprocessors / groups, tiles);
  } else {
    const double wanted = block.interleaved ? 1 : waves / policy.tiles_per_reading_block;
    const auto least = static_cast<int64_t>(std::clamp<double>(wanted, 1, policy.most_waves));
    shares = shares_in_waves(least, wave, groups, waves <= 1 ? wave / groups : tiles);
    shares = std::min(shares, ceil_div(packs, lanes));
  }
  shares = std::max<int64_t>(std::min(shares, partials_bytes / totals_bytes / work.count), 1);

  Launch launch{};
  launch.n = work.n;
  launch.count = work.count;
  launch.vectors_per_block = block.vectors;
  launch.lanes_log2 = block.lanes_log2;
  launch.interleaved = block.interleaved;
  if (functor.site == 1 && (block.interleaved || lanes >= policy.least_prefetching_lanes)) {
    launch.prefetching_groups = ceil_div(wave, shares);
  }
  if (kernels.ordered) {  // each thread takes one run of packs, and the runs lie in order
    launch.reach = launch.lane_step = ceil_div(packs, shares * lanes);
    launch.share_step = lanes * launch.reach;
    launch.row_step = 1;
  } else if (in_runs) {  // each block takes one run
    launch.reach = launch.share_step = round_up(ceil_div(packs, shares), lanes);
    launch.lane_step = 1;
    launch.row_step = lanes;
  } else {  // the blocks sweep the vector together
    launch.reach = packs;
    launch.lane_step = 1;
    launch.share_step = lanes;
    launch.row_step = shares * lanes;
  }
  return {launch, static_cast<unsigned>(shares), static_cast<unsigned>(block.threads())};
}

}  // namespace mvr::cuda
