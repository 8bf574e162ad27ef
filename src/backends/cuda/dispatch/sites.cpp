#include <backends/cuda/dispatch/operands.hpp>
#include <backends/cuda/dispatch/policy.hpp>
#include <backends/cuda/dispatch/sites.hpp>
#include <runtime/checks/views.hpp>
#include <runtime/errors.hpp>
#include <runtime/liveness.hpp>

#include <algorithm>
#include <numeric>

namespace mvr::cuda {
namespace {

using namespace detail;
using std::int64_t;

constexpr int64_t grid_x_limit = INT32_MAX;

void check_weights(Workspace &workspace, const Weights &weights, int64_t sites) {
  if (weights.data == nullptr || sites == 0) return;
  if (!workspace.holds("the weights' pointer", weights.data) &&
      !workspace.device.reaches_host_memory)
    refuse("the weights are in host memory, but the context is a CUDA context");
  if (reinterpret_cast<std::uintptr_t>(weights.data) % sizeof(mvr_z) != 0)
    refuse("the weights are not aligned to 16 bytes");
}

// Whether the sites of these fields can be loaded in words of `elements` elements.
bool is_aligned(const VectorInfo &info, const VectorArgument &x, int64_t fields, int64_t elements) {
  return info.order.is_grouped() ||
         (x.inc == 1 && has_whole_packs(x, fields, elements, info.element_bytes));
}

bool is_aligned(const VectorInfo &info, const VectorArgument &x, const Call &call) {
  if (info.is_gathered) return true;
  if (x.strides == nullptr) return is_aligned(info, x, call.fields(), info.per_n);
  const Strides dense = strides_of(info, 1);
  return info.order.is_grouped() ||
         (std::equal(dense.components, std::end(dense.components), x.strides->components) &&
          address_bits(info, x, call) % std::gcd(16, dense.site) == 0);
}

// The sites of a strip in which the vectors' gathered fields stay in L2, or 0 for no strips.
int64_t strip_sites(const Functor &functor, const Call &call) {
  if (!functor.gathers() || call.selected != nullptr || call.n > INT32_MAX) return 0;
  int64_t bytes = 0;
  for (int i = 0; i < functor.vectors.size; ++i) {
    const VectorInfo &info = functor.vectors[i];
    const int64_t fields = call.vectors[i].listed || call.vectors[i].stride != 0 ? call.count : 1;
    if (info.is_gathered) bytes += fields * info.per_n * info.element_bytes;
  }
  const int64_t sites =
      std::max(tuning::sites::strip_bytes / bytes, tuning::sites::min_strip_sites);
  return call.n >= tuning::sites::min_strips * sites ? sites : 0;
}

// A warp for each of several vectors lets them find their common links and tables in L1. But the
// vectors of a block retire one after another, which a small call would feel.
int64_t vectors_in_block(const Functor &functor, const Call &call, const Kernel &kernel,
                         int64_t wave) {
  if (!functor.gathers() || kernel.rows < site_threads || !shares_an_argument(functor, call) ||
      call.length() / site_threads <
          ceil_div(tuning::sites::min_waves_side_by_side * wave, call.count)) {
    return 1;
  }
  int64_t vectors = tuning::sites::vectors_in_block;
  while (3 * round_up(call.count, vectors) > 4 * call.count) vectors /= 2;  // too many idle warps
  return vectors;
}

// A bit for each parameter that is the same for the whole batch, and too large to be loaded early.
unsigned prefetched_vectors(const Functor &functor, const Call &call) {
  if (!functor.gathers() || call.selected != nullptr ||
      call.count < tuning::sites::min_sharing_vectors) {
    return 0;
  }
  unsigned bits = 0;
  for (int i = 0; i < functor.vectors.size; ++i) {
    const VectorInfo &info = functor.vectors[i];
    if (!call.vectors[i].listed && call.vectors[i].stride == 0 &&
        info.per_n * info.element_bytes > tuning::sites::max_early_bytes) {
      bits |= 1U << i;
    }
  }
  return bits;
}

}  // namespace

void run_sites(Workspace &workspace, const Functor &functor, const Call &call) {
  CallOperands operands(workspace, functor, call);
  check_weights(workspace, call.weights, call.length());
  const Kernel &kernel = *find(*functor.cuda_kernels, {call.mode, Form::sites});
  const LoadedKernel &loaded =
      workspace.device.load(kernel.code, 0, site_threads, kernel.shared_bytes);
  const int64_t tiles = ceil_div(call.weights.count, kernel.width);
  const int64_t maximum = std::min({operands.max_vectors(), grid_x_limit / tiles, call.count});
  if (maximum == 0)
    refuse("one vector has more listed fields, weights or host results than a launch can take");

  // Each segment gets the blocks that one of the mean length needs.
  const int64_t length = !call.has_segments()       ? call.length()
                         : call.selected->are_apart ? call.n / call.count
                                                    : call.n / call.selected->segments;
  const int64_t wave = int64_t{workspace.device.multiprocessors} * loaded.blocks_per_multiprocessor;
  const int64_t in_block = vectors_in_block(functor, call, kernel, wave);
  const int64_t groups = ceil_div(maximum, in_block) * tiles,
                chunks = std::max<int64_t>(ceil_div(length, kernel.rows / in_block), 1);
  const Split split =
      functor.results.size == 0
          ? Split{std::min({chunks, grid_x_limit / groups, grid_x_limit / site_threads}), 2}
          : split_into(blocks_in_waves(groups, chunks, wave), kernel.fan_in,
                       maximum * tiles * std::max(kernel.accumulator_bytes, slot_bytes(0)));

  SiteLaunch launch{};
  launch.weights = call.weights;
  launch.first_index = {call.first_index, call.more_first_index};
  launch.tree = workspace.tree(split);
  launch.blocks = split.blocks;
  launch.weight_tiles = tiles;
  launch.strip = strip_sites(functor, call) / (site_threads / in_block);
  launch.prefetched = prefetched_vectors(functor, call);
  launch.threads_log2 = floor_log2(site_threads / in_block);
  launch.vectorised = call.n > 0;
  for (int i = 0; launch.vectorised && i < functor.vectors.size; ++i)
    launch.vectorised = is_aligned(functor.vectors[i], call.vectors[i], call);
  launch.keeps_accumulators = call.accumulators != nullptr;
  for (int64_t first = 0, count = 0; first < call.count; first += count) {
    count = operands.next_count(first, maximum);
    launch.count = count;
    // All the vectors' blocks for one stretch run together, and share its tables and links in L2.
    launch.side_by_side = functor.gathers() && split.blocks > 1 ? ceil_div(count, in_block) : 0;
    workspace.launch(loaded, ceil_div(count, in_block) * tiles * split.blocks, site_threads,
                     operands.pack(kernel, &launch, first, count, &launch.view),
                     kernel.shared_bytes);
    operands.collect();
  }
}

bool run_site_pairs(Workspace &workspace, const Functor &functor, const BlockCall &call) {
  const Kernel *kernel = find(*functor.cuda_kernels, {Mode::plain, Form::all_pairs});
  const VectorInfo &info = functor.vectors[0];
  const Selection selection = call.selection();
  if (kernel == nullptr || selection.sites == 0 || call.m + call.k > HostTable::capacity ||
      !is_aligned(info, call.x, call.m, 1) || !is_aligned(info, call.y, call.k, 1)) {
    return false;
  }
  const LoadedKernel &loaded = workspace.device.load(kernel->code, 1);
  const bool to_host = !workspace.holds(functor.results[0].name, call.matrix);
  const int64_t rows = call.rows(), column_words = 2 * rows * call.depth();
  const int64_t in_column = ceil_div(rows, site_pairs_side) * selection.slices *
                            ceil_div(call.weights.count, site_pairs_weights);
  const int64_t maximum =
      std::min(to_host ? HostResults::capacity / column_words : call.k, grid_x_limit / in_column);
  if (loaded.dynamic_shared_bytes < kernel->shared_bytes || maximum == 0) return false;
  if (to_host) workspace.check_can_wait_for(functor.results[0].name);
  check_weights(workspace, call.weights, selection.sites);

  for (int64_t first = 0; first < call.columns(); first += maximum) {
    const int64_t columns = std::min(maximum, call.columns() - first), size = info.element_bytes;
    const int64_t groups = in_column * ceil_div(columns, site_pairs_side);
    const int64_t parts =
        2 * groups > counter_count
            ? 1
            : blocks_in_waves(groups, ceil_div(selection.sites, tuning::sites::min_pair_sites),
                              workspace.device.multiprocessors);
    const ZeroedMemory memory = parts > 1 ? workspace.zeroed(0, 2 * groups) : ZeroedMemory{};
    workspace.table.clear();
    SitePairsLaunch launch{workspace.table.operand(call.x, call.n, call.m, size),
                           workspace.table.operand(call.y.from(first * selection.joined, size),
                                                   call.n, columns * selection.joined, size),
                           selection,
                           call.weights,
                           call.n,
                           call.ld,
                           static_cast<mvr_z *>(call.matrix) + first * call.ld * call.depth(),
                           memory.counters,
                           memory.users,
                           static_cast<int>(rows),
                           static_cast<int>(columns),
                           static_cast<unsigned>(parts)};
    if (to_host) {
      workspace.results.expect(columns * column_words, /*may_tag=*/false);
      const ResultOperand staged =
          workspace.results.route(launch.matrix, column_words, columns, 2 * call.ld * call.depth());
      launch.matrix = reinterpret_cast<mvr_z *>(staged.data);
      launch.ld = rows;
    }
    void *parameters[] = {&launch, &workspace.table.send(block_table_words)};
    workspace.launch(loaded, groups * parts, block_threads, parameters, kernel->shared_bytes);
    if (to_host) workspace.results.collect(workspace.queue);
  }
  return true;
}

}  // namespace mvr::cuda
