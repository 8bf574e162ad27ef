// Launches X^H Y, and the Gram-Schmidt step, which ends with such sums.
#include <backends/cuda/blas/blocks.hpp>
#include <backends/cuda/blas/gemm.hpp>
#include <backends/cuda/blas/packing.hpp>
#include <backends/cuda/blas/tiling.hpp>
#include <backends/cuda/dispatch/policy.hpp>

#include <cmath>
#include <utility>

namespace mvr::cuda {
namespace {

using namespace detail;
using std::int64_t;
namespace tuned = tuning::blocks;

int64_t fan_in_for(int64_t blocks, int64_t entries) {
  int64_t fan_in = blocks;
  for (int levels = 2; levels <= tuned::max_levels && fan_in * entries > tuned::max_merged_entries;
       ++levels)
    fan_in = static_cast<int64_t>(std::ceil(std::pow(blocks, 1.0 / levels)));
  return fan_in;
}

bool is_long(const Product &call) {
  return call.n * call.batch * call.y.bytes() > tuned::max_short_bytes;
}

bool suits_direct_kernel(const Product &call) {
  const auto [fewer, more] = std::minmax({call.m(), call.k()});
  if (call.x.storage != call.y.storage) return false;
  if (more <= tuned::small_side || fewer <= tuned::max_reread_columns) return true;
  if (is_long(call)) return more <= tuned::max_direct_side && fewer >= tuned::min_full_side;
  return more <= tuned::max_direct_side || fewer <= square_side;
}

bool suits_gemm(const Product &call) {
  const bool suits_stages = is_long(call) &&
                            std::max(call.m(), call.k()) <= tuned::max_side_before_gemm &&
                            call.m() * call.k() <= tuned::max_sums_before_gemm;
  return !suits_stages && !suits_direct_kernel(call) && can_use_gemm(call);
}

// The part of a call whose lists and results fit in the scratch memory.
class Sums {
 public:
  Sums(Workspace &workspace, const Product &call, const SumsOperand &sums)
      : workspace_(workspace),
        call_(call),
        x_(operand_of(workspace, call.x, call)),
        y_(operand_of(workspace, call.y, call)),
        sums_(sums) {}

  void launch_plain() {
    // The kernels' tiles are tall, and <x, y> is conj <y, x>.
    if (call_.x.storage == call_.y.storage && y_.count > x_.count) {
      std::swap(x_, y_);
      std::swap(sums_.row_step, sums_.column_step);
      sums_.swapped = true;
    }
    const bool is_one_tile =
        sums_.upper && x_.count <= tuned::max_direct_side && can_vectorise(x_, y_, call_);
    if (is_one_tile || suits_direct_kernel(call_)) return launch_direct();
    const LoadedKernel &kernel =
        workspace_.device.load(staged_products_kernel(call_.x.storage, call_.y.storage), 1);
    launch_staged(kernel, tiled(kernel, tile_plain_products), Mode::plain);
  }

  // Gives false if cuBLAS declines.
  bool launch_gemm() {
    Product on_device = call_;
    on_device.matrix = {sums_.matrix.data, call_.matrix.words, sums_.column_step, 0};
    return products_by_gemm(workspace_, on_device);
  }

  void launch_binned() {
    const LoadedKernel &kernel =
        workspace_.device.load(binned_products_kernel(call_.x.storage, call_.y.storage), 2);
    launch_staged(kernel, tiled(kernel, tile_binned_products), Mode::reproducible);
  }

  void launch_gram_schmidt(const LoadedKernel &kernel, const FactorsOperand &a) {
    launch_staged(kernel, tiled(kernel, tile_gram_schmidt), Mode::plain, &a);
  }

 private:
  void launch_direct() {
    const DirectKernel kernel = direct_products_kernel(
        call_.x.storage, can_vectorise(x_, y_, call_), x_.count, y_.count, sums_.upper);
    const LoadedKernel &loaded = workspace_.device.load(kernel.code);
    const int64_t down = ceil_div(x_.count, kernel.xs), tiles = down * call_.batch;
    const int64_t steps = ceil_div(call_.n, kernel.elements);
    const int64_t multiprocessors = workspace_.device.multiprocessors;
    const bool is_small = steps <= tuned::max_steps_of_small_call * multiprocessors / tiles;
    const int64_t wave = multiprocessors * (is_small ? 1 : loaded.blocks_per_multiprocessor);
    const int64_t blocks =
        is_small ? std::min(wave / tiles, steps) : blocks_in_waves(tiles, steps, wave);
    const int entries = std::min(x_.count, kernel.xs) * y_.count;
    const Split split = split_into(blocks, fan_in_for(blocks, entries),
                                   tiles * kernel.xs * kernel.ys * call_.parts() * 8);
    DirectProductsLaunch launch{x_, y_, call_.n, sums_, workspace_.tree(split)};
    void *parameters[] = {&launch, &workspace_.table.send(block_table_words)};
    workspace_.launch(loaded, dim3(split.blocks, down, call_.batch), kernel.threads, parameters);
  }

  // Also finds the memory for the partial sums.
  ProductTiling tiled(const LoadedKernel &kernel,
                      ProductTiling (*tile)(const ProductShape &, const Budget &)) {
    const ProductShape shape{call_.n,         x_.count,        y_.count,      call_.batch,
                             call_.x.bytes(), call_.y.bytes(), call_.parts(), sums_.upper};
    Budget budget{workspace_.device.multiprocessors, kernel.dynamic_shared_bytes, spare_bytes};
    const ProductTiling tiling = tile(shape, budget);
    const int64_t wanted = std::min(tiling.grid.tiles * call_.batch, tiling.max_tiles) *
                           tiling.grid.splits * tiling.tile_bytes;
    partials_ = workspace_.spare(wanted);
    budget.partial_bytes = partials_.bytes;
    return wanted <= partials_.bytes ? tiling : tile(shape, budget);
  }

  // Only the Gram-Schmidt step has an `a`, and it has one more row of sums.
  void launch_staged(const LoadedKernel &kernel, const ProductTiling &tiling, Mode mode,
                     const FactorsOperand *a = nullptr) {
    auto &table = workspace_.table.send(block_table_words);
    GramSchmidtLaunch launch{{x_, y_, call_.n, tiling.grid, tiling.warps, tiling.stage,
                              tiling.elements_log2, partials_.data},
                             {}};
    if (a != nullptr) launch.a = as_sent(*a, table);
    TileGrid &grid = launch.products.grid;
    for (const int64_t tiles = grid.tiles * call_.batch; grid.first < tiles;) {
      const int64_t count = std::min(tiling.max_tiles, tiles - grid.first);
      void *parameters[] = {a != nullptr ? static_cast<void *>(&launch) : &launch.products, &table};
      workspace_.launch(kernel, dim3(count, grid.splits), tiling.threads, parameters,
                        tiling.shared_bytes);
      merge(grid, count, mode, x_.count + (a != nullptr ? 1 : 0));
      grid.first += static_cast<int>(count);
    }
  }

  // Few sums get several threads each, so that the card has enough loads in flight.
  void merge(const TileGrid &grid, int64_t tiles, Mode mode, int rows) {
    constexpr int64_t min_width = 8, min_splits = 2;
    const int64_t sums = int64_t{grid.rows} * grid.columns * call_.parts();
    const int64_t threads =
        int64_t{workspace_.device.multiprocessors} * tuning::tiles::merging_threads;
    const int subgroups_log2 =
        floor_log2(std::clamp<int64_t>(std::min(threads / (tiles * sums), grid.splits / min_splits),
                                       1, block_threads / min_width));
    MergeLaunch launch{sums_, grid, partials_.data, rows, y_.count, call_.parts(), subgroups_log2};
    void *parameters[] = {&launch};
    workspace_.launch(workspace_.device.load(merge_kernel(mode)),
                      dim3(tiles, ceil_div(sums, block_threads >> subgroups_log2)), block_threads,
                      parameters);
  }

  Workspace &workspace_;
  const Product &call_;
  SideOperand x_, y_;
  SumsOperand sums_;
  SpareMemory partials_{};
};

}  // namespace

void inner_products(Workspace &workspace, const Product &call, Summing summing) {
  const bool to_host = goes_to_host(workspace, "result", call.matrix.data);
  const bool is_plain = summing.mode == Mode::plain, hermitian = is_plain && call.is_one_set();
  const int64_t side = side_of_panel(to_host, call.matrix.words);
  for (int64_t j = 0; j < call.k(); j += side) {
    for (int64_t i = 0; i < (hermitian ? j + 1 : call.m()); i += side) {
      const Product panel = call.panel(i, j, side, side);
      const int64_t entries = panel.m() * panel.k();
      const int64_t maximum =
          std::min(max_problems(listed_words(panel), to_host ? entries * call.matrix.words : 0),
                   ceil_div(INT32_MAX / 2, entries));
      for (int64_t first = 0; first < call.batch; first += maximum) {
        const Product part = panel.problems(first, maximum);
        const bool by_gemm = is_plain && !hermitian && suits_gemm(part);
        SumsOperand sums = sums_of(workspace, part, part.m(), to_host, /*may_tag=*/!by_gemm);
        sums.keeps_accumulators =
            summing.keeps_accumulators && !is_plain;  // a plain sum is its own
        sums.upper = hermitian && i == j;
        if (sums.upper) {
          sums.mirror = sums.matrix;
        } else if (hermitian && !to_host) {
          sums.mirror = {static_cast<std::uint64_t *>(call.matrix.from(j, i, first).data), false};
        }
        workspace.table.clear();
        Sums launcher(workspace, part, sums);
        if (!is_plain) {
          launcher.launch_binned();
        } else if (!by_gemm || !launcher.launch_gemm()) {
          launcher.launch_plain();
        }
        if (to_host) workspace.results.collect(workspace.queue);
      }
    }
  }
  if (hermitian && to_host && call.m() > side) make_hermitian(call);
}

void gram_schmidt(Workspace &workspace, const Update &step, const Matrix &sums, Summing summing) {
  const bool to_host = goes_to_host(workspace, "result", sums.data);
  const LoadedKernel &kernel =
      workspace.device.load(gram_schmidt_kernel(step.x.storage, step.y.storage), 2);
  const ProductShape shape{step.n,         step.m(),     1,    1, step.x.bytes(),
                           step.y.bytes(), step.parts(), false};
  const bool is_fused = summing.mode == Mode::plain && step.n > 0 && step.m() > 0 &&
                        can_fuse_gram_schmidt(shape, kernel.dynamic_shared_bytes);
  if (!is_fused) {
    if (step.n > 0 && step.m() > 0) update(workspace, step, summing.mode == Mode::reproducible);
    inner_products(workspace, {step.n, step.batch, step.x, step.y, sums}, summing);
    return inner_products(workspace, {step.n, step.batch, step.y, step.y, sums.from(step.m(), 0)},
                          summing);
  }
  const bool from_host = !workspace.holds("a", step.matrix.data);
  const int64_t words = (step.m() + 1) * step.parts();
  const int64_t maximum =
      max_problems(listed_words(step) + (from_host ? words : 0), to_host ? words : 0);
  for (int64_t first = 0; first < step.batch; first += maximum) {
    Product part = step.problems(first, maximum);
    workspace.table.clear();
    const FactorsOperand a = factors_of(workspace, part, from_host);
    part.matrix = sums.from(0, 0, first);
    Sums(workspace, part, sums_of(workspace, part, step.m() + 1, to_host))
        .launch_gram_schmidt(kernel, a);
    if (to_host) workspace.results.collect(workspace.queue);
  }
}

}  // namespace mvr::cuda
