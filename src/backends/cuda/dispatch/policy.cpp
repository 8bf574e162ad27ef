#include <backends/cuda/dispatch/policy.hpp>
#include <mvreduce/detail/numeric/integers.hpp>
#include <runtime/passes.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace mvr::cuda {
namespace {

using namespace detail;
using std::int64_t;
namespace tuned = tuning::launch;

// Rounding up to whole layers of the grid would add groups that have no counters.
static_assert(tuned::max_split_groups <= grid_y_limit);

constexpr int block_log2 = floor_log2(block_threads), warp_log2 = floor_log2(warp_threads);
constexpr int sector_bytes = 32;

// How a block's threads are dealt out to vectors.
struct BlockLayout {
  int64_t vectors;
  int threads_log2;
  bool interleaved;
  bool is_whole = false;  // a vector stays in one block, however many tiles that gives a thread

  [[nodiscard]] int64_t threads_per_vector() const { return int64_t{1} << threads_log2; }
  [[nodiscard]] int64_t threads() const {
    return round_up(vectors * threads_per_vector(), warp_threads);
  }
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

// Gives a vector enough threads that each has one tile. Short vectors then share a warp.
BlockLayout block_along(int64_t thread_tiles, int64_t count, int64_t resident_blocks,
                        bool has_large_accumulator) {
  int threads_log2 = std::min(ceil_log2(thread_tiles), block_log2);
  const int64_t over_a_block = thread_tiles - block_threads;
  const int64_t waves_of_halves =
      over_a_block > warp_threads ? tuned::min_waves_of_halves : tuned::min_waves_of_slight_halves;
  if (threads_log2 > warp_log2 + (has_large_accumulator ? 0 : 1) &&
      thread_tiles <= warp_threads * tuned::max_warp_tiles &&
      2 * count * warp_threads >= resident_blocks * block_threads) {
    threads_log2 = warp_log2;
  } else if (over_a_block > 0 && over_a_block <= block_threads / 2 &&
             count >= waves_of_halves * resident_blocks) {
    threads_log2 = block_log2 - 1;
  }
  return {std::min<int64_t>(block_threads >> threads_log2, count), threads_log2, false};
}

// Merging a large accumulator costs a thread as much as many tiles do. So where there are enough
// vectors to keep half of the card busy, each gets fewer threads, which have more tiles.
BlockLayout with_fewer_merges(const BlockLayout &block, int64_t thread_tiles, int64_t count,
                              int64_t resident_blocks, int64_t accumulator_bytes) {
  const bool has_enough_tiles =
      block.threads_log2 <= warp_log2 &&
      ceil_div(thread_tiles, block.threads_per_vector()) >= tuned::tiles_that_repay_a_warp;
  if (accumulator_bytes < tuned::small_accumulator_bytes || has_enough_tiles) return block;
  // Fewer threads load less of a cache line at once, which only a dearer merge makes up for.
  const int64_t minimum = accumulator_bytes > tuned::large_accumulator_bytes   ? 2
                          : accumulator_bytes > tuned::small_accumulator_bytes ? 4
                                                                               : 8;
  const int threads_log2 = ceil_log2(
      std::max({ceil_div(thread_tiles, accumulator_bytes / tuned::merged_bytes_for_each_tile),
                ceil_div(resident_blocks * block_threads, 2 * count), minimum}));
  if (threads_log2 > warp_log2 || threads_log2 >= block.threads_log2) return block;
  return {std::min<int64_t>(block_threads >> threads_log2, count), threads_log2, false, true};
}

// Puts enough interleaved vectors side by side to use whole cache lines, and more if they are
// short.
BlockLayout block_across(int64_t thread_tiles, int64_t count, int64_t element_bytes) {
  int64_t across = tuned::bytes_across / element_bytes;
  if (count <= std::max(across, tuned::few_vectors)) {
    across = count;
  } else if (count <= tuned::few_floats) {
    across = std::min(across, tuned::few_vectors);
  }
  const int threads_log2 = std::min(ceil_log2(thread_tiles), floor_log2(block_threads / across));
  const int64_t maximum = block_threads >> threads_log2;
  const int64_t even =
      round_up(ceil_div(count, ceil_div(count, maximum)), sector_bytes / element_bytes);
  return {std::min({maximum, even, count}), threads_log2, true};
}

// A warp takes a few elements of a few vectors, so that it uses whole sectors in either layout.
BlockLayout block_of_squares(const Work &work, int64_t thread_tiles, int64_t element_bytes) {
  const int64_t count = work.count, in_sector = sector_bytes / element_bytes;
  const int64_t across =
      std::min(count, work.arrangement == Arrangement::to_interleaved ? tuned::written_mixed_vectors
                      : work.functor.writes() ? tuned::mixed_vectors
                                              : std::max(tuned::mixed_vectors, in_sector));
  const int threads_log2 = std::min(ceil_log2(thread_tiles), floor_log2(block_threads / across));
  return {std::min<int64_t>(block_threads >> threads_log2, count), threads_log2, true};
}

BlockLayout block_for(const Work &work, const Kernel &kernel, const Occupancy &occupancy) {
  if (has_thread_per_vector(kernel.key.form))
    return {std::min<int64_t>(block_threads, work.count), 0, false};
  const int64_t thread_tiles = ceil_div(work.n / kernel.width, kernel.rows);
  const int64_t element_bytes =
      work.functor.vectors.size > 0 ? work.functor.vectors[0].element_bytes : 0;
  const bool is_interleaved = work.arrangement == Arrangement::interleaved;
  const auto with_threads = [&](int64_t threads) {
    return is_interleaved ? block_across(threads, work.count, element_bytes)
                          : block_along(threads, work.count, occupancy.blocks(),
                                        kernel.accumulator_bytes > tuned::small_accumulator_bytes);
  };
  // Finding a vector of a view costs a thread as much as a tile or two, so it should have several.
  if (work.is_view && !work.is_mixed() && !work.functor.is_conditional) {
    const int64_t threads = std::max(
        {ceil_div(thread_tiles, tuning::views::thread_tiles),
         ceil_div(tuning::views::min_waves * occupancy.blocks() * block_threads, work.count),
         is_interleaved ? 1 : tuning::views::min_threads});
    BlockLayout fewer = with_threads(threads);
    fewer.is_whole = true;
    if (fewer.threads_log2 < with_threads(thread_tiles).threads_log2) return fewer;
  }
  if (is_interleaved) return with_threads(thread_tiles);
  if (work.is_mixed()) return block_of_squares(work, thread_tiles, element_bytes);
  if (work.arrangement == Arrangement::pairs && work.count >= block_warps)
    return {block_warps, warp_log2, false};
  const BlockLayout along = with_threads(thread_tiles);
  // An ordered combiner's threads read runs of their own, and only_if may leave few vectors live.
  if (work.functor.is_ordered || work.functor.is_conditional) return along;
  return with_fewer_merges(along, thread_tiles, work.count, occupancy.blocks(),
                           kernel.accumulator_bytes);
}

// A call as groups of vectors. A group is the vectors that one block works on, and is `tiles` of a
// block's tiles long. A wave is as many blocks as the card holds at once.
struct Grid {
  Grid(const Work &work, const Kernel &kernel, const Occupancy &occupancy)
      : work(work),
        kernel(kernel),
        occupancy(occupancy),
        accumulator_bytes(kernel.accumulator_bytes),
        block(block_for(work, kernel, occupancy)) {}

  // The blocks among which each group is split.
  [[nodiscard]] int64_t blocks() const {
    if (has_thread_per_vector(kernel.key.form) || block.is_whole ||
        tiles <= tuned::max_tiles_in_one_block || groups > tuned::max_split_groups)
      return 1;
    if (in_runs) return ceil_div(tiles, run_tiles);
    if (!block.interleaved && tiles <= tuned::max_tiles_among_many && groups >= tuned::many_groups)
      return 1;
    if (2 * groups * tiles <= occupancy.multiprocessors)
      return std::clamp(tuned::min_blocks / groups, tiles, rows);
    if (waves <= 1 && block.vectors * accumulator_bytes * wave / groups > tuned::max_merged_bytes) {
      const int64_t on_each =
          groups == 1 && accumulator_bytes <= tuned::small_accumulator_bytes ? 2 : 1;
      return std::min(on_each * occupancy.multiprocessors / groups, rows);
    }
    return std::min(blocks_in_full_waves(), rows);
  }

  [[nodiscard]] int64_t fan_in(int64_t blocks) const {
    const int64_t at_once =
        block.threads_per_vector() * slots_in_flight(static_cast<int>(accumulator_bytes));
    if (blocks <= tuned::max_rounds_of_merge * at_once) return blocks;
    return std::max(at_once, static_cast<int64_t>(std::ceil(std::sqrt(blocks))));
  }

  [[nodiscard]] int64_t blocks_in_full_waves() const {
    // A block takes long to retire if its accumulator is too large for registers.
    const bool is_in_memory = accumulator_bytes > int64_t{8} * tuning::kernel::max_unrolled_words;
    const double wanted =
        block.interleaved || is_in_memory ? 1 : waves / tuned::tiles_per_reading_block;
    const int64_t maximum = waves <= 1 ? wave / groups : tiles;
    for (auto rounds = static_cast<int64_t>(std::clamp<double>(wanted, 1, tuned::max_waves));;
         ++rounds) {
      const int64_t blocks = wave * rounds / groups;
      const int64_t percent = tiles < tuned::few_tiles * blocks ? tuned::min_percent_of_short_wave
                                                                : tuned::min_percent_of_wave;
      if (blocks >= maximum || rounds == tuned::max_waves ||
          100 * blocks * groups >= percent * wave * rounds) {
        return std::min(blocks, maximum);
      }
    }
  }

  // Where a thread's last tile starts, if that is worth a prefetch, and otherwise 0.
  [[nodiscard]] int64_t tail_tile(int64_t blocks) const {
    if (blocks > 1 || block.interleaved || work.functor.site > 1 ||
        block.threads_log2 < block_log2 - 1)
      return 0;
    const int64_t rest = packs % tile;
    const bool is_tail = rest > 0 && rest * tuned::min_tails_in_tile <= tile;
    return is_tail && packs / tile <= tuned::max_tiles_before_tail ? packs - rest : 0;
  }

  const Work &work;
  const Kernel &kernel;
  const Occupancy &occupancy;
  int64_t accumulator_bytes;
  BlockLayout block;
  int64_t packs = work.n / kernel.width;
  int64_t groups = ceil_div(work.count, block.vectors);
  int64_t rows = ceil_div(packs, block.threads_per_vector());
  int64_t tile = block.threads_per_vector() * kernel.rows;
  int64_t tiles = ceil_div(packs, tile);
  int64_t wave =
      occupancy.blocks_on_each * block_threads / block.threads() * occupancy.multiprocessors;
  double waves =
      static_cast<double>(groups) * static_cast<double>(tiles) / static_cast<double>(wave);
  int64_t run_tiles = work.functor.results.size == 0 ? 1
                      : kernel.rows > 1              ? tuned::retiring_run_tiles
                                                     : tuned::retiring_run_rows;
  int64_t min_waves = tuned::min_waves_of_runs * (kernel.rows == 1 ? run_tiles : 1);
  // With only_if the blocks are always short, so that the live vectors' blocks fill the card.
  bool in_runs = (!block.interleaved || work.is_mixed()) &&
                 (work.functor.is_conditional
                      ? waves > 1
                      : work.functor.writes() && waves >= static_cast<double>(min_waves));
};

// The kernel, if there is one and the call's vectors suit its 16-byte loads.
std::optional<Choice> if_vectorisable(const Kernel *kernel, const Functor &functor,
                                      const Call &call) {
  if (kernel == nullptr || aliases_a_written_vector(functor, call)) return std::nullopt;
  // Elements outside the whole packs are taken out of turn, which an ordered combiner cannot have.
  const int64_t width = kernel->width;
  bool aligned = !functor.is_ordered || call.n % width == 0;
  for (int i = 0; aligned && i < functor.vectors.size; ++i) {
    const VectorInfo &info = functor.vectors[i];
    aligned = info.order.is_grouped() ||  // whose alignment has been checked
              has_whole_packs(call.vectors[i], call.count, width * info.per_n, info.element_bytes);
  }
  if (aligned) return Choice{*kernel, false};
  bool peels =
      !functor.is_ordered && functor.site == 1 && width > 1 && call.n >= tuned::min_peeled_elements;
  for (int i = 0; peels && i < functor.vectors.size; ++i) {
    const int64_t size = functor.vectors[i].element_bytes;
    peels = size * width == 16 && is_in_step(call.vectors[i], call.vectors[0], call.count, size);
  }
  return peels ? std::optional(Choice{*kernel, true}) : std::nullopt;
}

bool suits_one_thread(const Functor &functor, const Call &call) {
  if (call.count < tuned::thread_per_vector_count || !call.selection().is_one_line()) return false;
  if (call.length() <=
      tuned::thread_per_vector_bytes / functor.vectors.size / functor.vectors[0].element_bytes)
    return true;
  return call.selected != nullptr && call.count >= tuning::views::thread_per_line_count &&
         call.length() <= tuning::views::thread_per_line_length &&
         arrangement_of(functor, call) == Arrangement::interleaved;
}

}  // namespace

Split split_into(int64_t blocks, int64_t fan_in, int64_t bytes) {
  fan_in = std::max<int64_t>(fan_in, 2);
  for (blocks = std::min(blocks, partials_bytes / bytes); blocks > 1; --blocks) {
    if (RetirementTree::slots_for(blocks, fan_in) * bytes <= partials_bytes)
      return {blocks, fan_in, bytes};
  }
  return {1, 2};
}

Arrangement arrangement_of(const Functor &functor, const Call &call) {
  bool has_rows = false, has_interleaved = false, writes_rows = false;
  for (int i = 0; call.n > 1 && call.count > 1 && i < functor.vectors.size; ++i) {
    const VectorArgument &x = call.vectors[i];
    if (x.step_to_vector() != 0) (is_interleaved(x) ? has_interleaved : has_rows) = true;
    writes_rows |= functor.vectors[i].written && !is_interleaved(x);
  }
  if (!has_interleaved) return Arrangement::rows;
  if (!has_rows) return Arrangement::interleaved;
  return functor.writes() && !writes_rows ? Arrangement::to_interleaved : Arrangement::mixed;
}

bool has_whole_packs(const VectorArgument &x, int64_t count, int64_t width, int64_t element_bytes) {
  std::uintptr_t addresses = static_cast<std::uintptr_t>(count > 1 ? x.stride : 0) * element_bytes;
  for (int64_t v = 0; v < x.pointers(count); ++v)
    addresses |= reinterpret_cast<std::uintptr_t>(x.pointer(v));
  return (width == 1 || x.inc == 1) && addresses % std::gcd(16, width * element_bytes) == 0;
}

Choice choose_kernel(const Functor &functor, const Call &call) {
  const auto of_form = [&](Form form) { return find(*functor.cuda_kernels, {call.mode, form}); };
  const Choice strided{*of_form(Form::strided), false};
  if (call.n == 0) return strided;
  if (suits_one_thread(functor, call)) {
    const Form form = call.selected != nullptr ? Form::thread_per_line : Form::thread_per_vector;
    if (const Kernel *kernel = of_form(form)) return {*kernel, false};
  }
  if (call.selected != nullptr) return strided;
  return if_vectorisable(of_form(Form::vectorised), functor, call).value_or(strided);
}

int64_t blocks_in_waves(int64_t groups, int64_t chunks, int64_t wave) {
  for (int64_t waves = 1;; ++waves) {
    const int64_t blocks = waves * wave / groups;
    if (blocks >= chunks || waves == tuning::sites::max_waves ||
        100 * blocks * groups >= tuning::sites::min_percent_of_wave * waves * wave) {
      return std::clamp<int64_t>(blocks, 1, chunks);
    }
  }
}

std::optional<Choice> choose_fused_kernel(const Functor &functor, const Call &call) {
  const int64_t bytes = call.n * functor.vectors[0].per_n * functor.vectors[0].element_bytes;
  if (call.selected != nullptr || bytes == 0 || bytes > tuning::fused::max_bytes ||
      arrangement_of(functor, call) != Arrangement::rows) {
    return std::nullopt;
  }
  const auto of_form = [&](Form form) { return find(*functor.cuda_kernels, {call.mode, form}); };
  const Kernel *kernel =
      bytes <= tuning::fused::max_short_bytes ? of_form(Form::fused_short) : nullptr;
  if (kernel == nullptr && bytes >= tuning::fused::min_bytes) kernel = of_form(Form::fused);
  return if_vectorisable(kernel, functor, call);
}

// A thread has a few packs, unless the vectors are too few to fill the card that way.
int threads_log2_of_short(int64_t packs, int64_t count, const Occupancy &occupancy) {
  const int64_t filling = std::min(packs, occupancy.blocks() * block_threads / count);
  return std::min(ceil_log2(std::max(ceil_div(packs, tuning::fused::short_packs), filling)),
                  block_log2);
}

// As many vectors run side by side as fit in the card's shared memory, or else one at a time.
FusedPlan plan_fused(int64_t n, int64_t count, const Kernel &kernel, const Occupancy &occupancy,
                     int64_t shared_bytes) {
  const int64_t all_rows = ceil_div(n / kernel.width, block_threads);
  const int64_t row_bytes = int64_t{block_threads} * kernel.held_bytes;
  const int64_t max_held = row_bytes > 0 ? shared_bytes / row_bytes : 0;
  const int64_t fitting =
      occupancy.blocks() / ceil_div(all_rows, std::max(max_held, tuning::fused::min_rows));
  const int64_t waves = ceil_div(count, std::max<int64_t>(fitting, 1));
  const int64_t stripes =
      std::min({occupancy.blocks() / ceil_div(count, waves),
                ceil_div(all_rows, tuning::fused::min_rows), int64_t{max_stripes}});
  const int64_t rows = ceil_div(all_rows, stripes), held = std::min(rows, max_held);

  FusedLaunch launch{};
  launch.n = n;
  launch.rows = static_cast<int>(rows);
  launch.patience =
      static_cast<unsigned>(tuning::fused::min_patience + tuning::fused::patience_per_row * rows);
  launch.spills_from_l2 = rows > held;
  launch.held = static_cast<int>(held);
  // The rows at either end are where a pass turns round, and L2 still has those.
  launch.first_held = static_cast<int>((rows - held) / 2);
  const int64_t max_vectors =
      std::min({grid_y_limit, partials_bytes / (stripes * kernel.accumulator_bytes),
                counter_count / fused_counters(stripes)});
  return {launch, static_cast<unsigned>(stripes), static_cast<unsigned>(held * row_bytes),
          max_vectors};
}

Plan plan(const Work &work, const Kernel &kernel, const Occupancy &occupancy) {
  const Grid grid(work, kernel, occupancy);
  const BlockLayout &block = grid.block;
  const int64_t packs = grid.packs, threads_per_vector = block.threads_per_vector();
  // Groups that share cache lines run at the same time.
  const bool across_first =
      work.across_first || work.is_mixed() || work.arrangement == Arrangement::pairs;
  const int64_t wanted = across_first ? std::min(grid.blocks(), grid_y_limit) : grid.blocks();
  const Split split =
      split_into(wanted, grid.fan_in(wanted), work.count * slot_bytes(kernel.accumulator_bytes));
  const int64_t blocks = split.blocks;

  Launch launch{};
  launch.n = work.n;
  launch.count = work.count;
  launch.tile_rows = kernel.rows;
  launch.vectors_per_block = block.vectors;
  launch.threads_log2 = block.threads_log2;
  launch.interleaved = block.interleaved;
  launch.groups_first = across_first && blocks > 1;
  launch.early_ticket =
      blocks > 1 && !block.interleaved && grid.tiles <= tuned::max_early_ticket_tiles * blocks;
  if ((work.functor.site == 1 || work.functor.has_grouped_vectors()) &&
      (block.interleaved || threads_per_vector >= tuned::min_prefetching_threads)) {
    launch.prefetching_rows = ceil_div(grid.wave, launch.groups_first ? grid.groups : blocks);
  }
  if (work.functor.is_ordered) {  // each thread takes one run of packs, and the runs lie in order
    launch.reach = launch.thread_step = ceil_div(packs, blocks * threads_per_vector);
    launch.block_step = threads_per_vector * launch.reach;
    launch.row_step = 1;
  } else if (grid.in_runs) {  // each block takes one run
    launch.reach = launch.block_step = round_up(ceil_div(packs, blocks), threads_per_vector);
    launch.thread_step = 1;
    launch.row_step = threads_per_vector;
  } else {  // the blocks sweep the vector together
    launch.reach = packs;
    launch.thread_step = 1;
    launch.block_step = threads_per_vector;
    launch.row_step = blocks * threads_per_vector;
    launch.tail_tile = grid.tail_tile(blocks);
  }
  return {launch, split, static_cast<unsigned>(block.threads())};
}

}  // namespace mvr::cuda
