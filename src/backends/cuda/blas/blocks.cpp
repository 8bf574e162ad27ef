#include <backends/cuda/blas/blocks.hpp>
#include <backends/cuda/dispatch/batches.hpp>
#include <mvreduce/detail/numeric/integers.hpp>
#include <runtime/blocks.hpp>

#include <cmath>
#include <utility>

namespace mvr::cuda {
namespace {

using namespace detail;
using std::int64_t;
using std::uint64_t;

// One launch takes a panel of the matrix, whose lists and host numbers fit in the scratch memory.
constexpr int64_t host_panel_side = 512;
static_assert(2 * panel_side <= HostTable::capacity);
static_assert(2 * host_panel_side * host_panel_side <= HostResults::capacity);

using tuning::blocks::most_levels, tuning::blocks::most_merged_entries;

int64_t fan_in_for(int64_t blocks, int64_t entries) {
  int64_t fan_in = blocks;
  for (int levels = 2; levels <= most_levels && fan_in * entries > most_merged_entries; ++levels)
    fan_in = static_cast<int64_t>(std::ceil(std::pow(blocks, 1.0 / levels)));
  return fan_in;
}

bool can_vectorise(const VectorInfo &info, const BlockCall &call) {
  const int width = 16 / info.element_bytes;
  return call.n % width == 0 && has_whole_packs(call.x, call.m, width, info.element_bytes) &&
         has_whole_packs(call.y, call.k, width, info.element_bytes);
}

BlockLaunch start_launch(Workspace &workspace, const VectorInfo &info, const BlockCall &call) {
  workspace.table.clear();
  BlockLaunch launch{};
  launch.x = workspace.table.operand(call.x, call.n, call.m, info.element_bytes);
  launch.y = workspace.table.operand(call.y, call.n, call.k, info.element_bytes);
  launch.n = call.n;
  launch.m = static_cast<int>(call.m);
  launch.k = static_cast<int>(call.k);
  launch.matrix = {static_cast<uint64_t *>(call.matrix), false};
  launch.row_step = 1;
  launch.column_step = call.ld;
  return launch;
}

void launch_inner_products(Workspace &workspace, const VectorInfo &info, bool vectorised,
                           BlockLaunch &launch) {
  if (launch.k > launch.m) {  // the kernels' tiles are tall, and <x, y> is conj <y, x>
    std::swap(launch.x, launch.y);
    std::swap(launch.m, launch.k);
    std::swap(launch.row_step, launch.column_step);
    launch.swapped = true;
  }
  const MatrixKernel kernel = inner_products_kernel(info, vectorised, launch.m, launch.k);
  const LoadedKernel &loaded = workspace.device.load(kernel.code);
  const int64_t down = ceil_div(launch.m, kernel.xs), across = ceil_div(launch.k, kernel.ys);
  const int64_t tiles = down * across,
                words = int64_t{kernel.xs} * kernel.ys * words_of_number(info);
  const int64_t working = launch.upper ? down * (down + 1) / 2 : tiles;
  const int64_t steps = ceil_div(launch.n, kernel.elements);
  const int64_t multiprocessors = workspace.device.multiprocessors;
  const bool is_small =
      steps <= tuning::blocks::most_steps_of_small_call * multiprocessors / working;
  const int64_t wave = multiprocessors * (is_small ? 1 : loaded.blocks_per_multiprocessor);
  const int64_t blocks = std::min(wave / working, steps);
  const int entries = std::min(launch.m, kernel.xs) * std::min(launch.k, kernel.ys);
  const Split split = split_into(blocks, fan_in_for(blocks, entries), tiles * words * 8);
  launch.tree = workspace.tree(split.blocks, split.fan_in);
  void *parameters[] = {&launch, &workspace.table.send(block_table_words)};
  workspace.launch(loaded, dim3(split.blocks, down, across), block_threads, parameters);
}

// The generated kernel takes a tile of pairs for one vector of its batch.
void launch_generated(Workspace &workspace, const Functor &functor, BlockLaunch &launch) {
  const Kernel &kernel = *find(*functor.cuda_kernels, {Mode::plain, Form::all_pairs});
  const int64_t tiles = ceil_div(launch.m, pair_tile_side) * ceil_div(launch.k, pair_tile_side);
  PlannedKernel planned(workspace, {functor, launch.n, tiles, false}, kernel);
  void *parameters[] = {&planned.plan.launch, &launch, &workspace.table.send(kernel.table_words)};
  planned.launch(parameters);
}

}  // namespace

void all_pairs(Workspace &workspace, const Functor &functor, const BlockCall &call) {
  const VectorInfo &info = functor.vectors[0];
  const bool to_host = !workspace.holds(functor.results[0].name, call.matrix);
  if (to_host) workspace.check_can_wait_for(functor.results[0].name);
  const bool hermitian = functor.is_inner_product && is_one_set(call);
  const bool vectorised = call.n > 0 && can_vectorise(info, call);
  const int words = functor.results[0].words;
  const int64_t side = to_host ? host_panel_side : panel_side;
  for (int64_t j = 0; j < call.k; j += side) {
    for (int64_t i = 0; i < (hermitian ? j + 1 : call.m); i += side) {
      const BlockCall part = panel(call, info, words, i, j, side, side);
      BlockLaunch launch = start_launch(workspace, info, part);
      launch.upper = hermitian && i == j;
      if (to_host) {
        workspace.results.expect(part.m * part.k * words);
        launch.matrix =
            workspace.results.route(part.matrix, part.m * words, part.k, call.ld * words);
        launch.column_step = part.m;
      }
      if (launch.upper) {
        launch.mirror = launch.matrix;
      } else if (hermitian && !to_host) {
        launch.mirror = {static_cast<uint64_t *>(panel(call, info, words, j, i, 1, 1).matrix),
                         false};
      }
      functor.is_inner_product ? launch_inner_products(workspace, info, vectorised, launch)
                               : launch_generated(workspace, functor, launch);
      if (to_host) workspace.results.collect(workspace.queue);
    }
  }
  if (hermitian && to_host && call.m > side) make_hermitian(call, words);
}

void block_axpy(Workspace &workspace, const VectorInfo &info, const BlockCall &call,
                bool in_order) {
  const bool from_host = !workspace.holds("a", call.matrix);
  const bool vectorised = can_vectorise(info, call);
  const int words = words_of_number(info);
  const int64_t columns =
      from_host ? std::min((HostTable::capacity - call.m) / (call.m * words + 1), panel_side)
                : panel_side;
  for (int64_t j = 0; j < call.k; j += columns) {
    const BlockCall part = panel(call, info, words, 0, j, call.m, columns);
    BlockLaunch launch = start_launch(workspace, info, part);
    CoefficientOperand a{launch.matrix.data, words, 0};
    if (from_host) {
      a.offset =
          workspace.table.append(a.data, static_cast<int>(part.m) * words, call.ld * words, part.k);
      launch.column_step = part.m;
    }
    auto &table = workspace.table.send(block_table_words);
    if (from_host) a.data = table.uploaded;
    const MatrixKernel kernel = in_order ? ordered_block_axpy_kernel(info)
                                         : block_axpy_kernel(info, vectorised, part.m, part.k);
    const LoadedKernel &loaded = workspace.device.load(kernel.code);
    const int64_t across = ceil_div(part.k, kernel.ys), chunks = ceil_div(call.n, kernel.elements);
    // A block on the matrix units stages its part of A first, so it stays for many chunks.
    const bool few = kernel.ys <= few_columns;
    const int64_t wave =
        int64_t{workspace.device.multiprocessors} * loaded.blocks_per_multiprocessor;
    const dim3 grid(few ? chunks : std::clamp<int64_t>(wave / across, 1, chunks), across);
    void *parameters[] = {&launch, &a, &table};
    workspace.launch(loaded, grid, few ? few_threads : block_threads, parameters);
  }
}

}  // namespace mvr::cuda
