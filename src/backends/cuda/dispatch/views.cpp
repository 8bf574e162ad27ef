#include <backends/cuda/dispatch/policy.hpp>
#include <backends/cuda/dispatch/views.hpp>
#include <mvreduce/detail/numeric/reducers.hpp>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace mvr::cuda {

using namespace detail;
using std::int64_t;

TiledView::TiledView(const Functor &functor, const Call &given, bool may_reorder)
    : call(given), n(given.length()), functor_(functor), selection_(*given.selected) {
  for (int i = 0; i < functor.vectors.size; ++i) {
    vectors_[i] = given.vectors[i];
    strides_[i] = *given.vectors[i].strides;
    vectors_[i].strides = &strides_[i];
  }
  call.vectors = vectors_;
  call.selected = &selection_;
  if (may_reorder && call.first_vector == 0 && call.count % selection_.slices == 0) reorder_batch();
  planned = choose_kernel(functor, call).kernel;
  if (!selection_.is_one_line()) cut_into_tiles();
}

void TiledView::complete(StridedLaunch &launch) const {
  launch.is_reordered = is_reordered_;
  launch.line_packs = line_packs_;
  launch.row_distance = static_cast<unsigned>(row_distance_);
  launch.tile_span = static_cast<unsigned>(tile_span_);
  if (!selection_.is_one_line()) launch.prefetching_rows = launch.tail_tile = 0;
}

int64_t TiledView::reach(int axis) const {
  int64_t sum = 0;
  for (int i = 0; i < functor_.vectors.size; ++i) sum += std::abs(strides_[i].axes[axis]);
  return sum;
}

// Neighbouring threads should read neighbouring addresses. Where the vectors themselves see to
// that, those that share an argument run side by side, and all but the first find it in L2.
void TiledView::reorder_batch() {
  const int operands = functor_.vectors.size, axes = selection_.batch_axes;
  const auto any = [&](const auto &holds) {
    return std::any_of(strides_, strides_ + operands, holds);
  };
  const bool fill_lines =
      call.n * functor_.vectors[0].element_bytes >= tuning::views::min_whole_line_bytes &&
      !any([](const Strides &x) { return std::abs(x.site) > int64_t{sizeof(mvr_z)}; });
  const auto key = [&](int a) {
    const bool is_shared = fill_lines && any([a](const Strides &x) { return x.axes[a] == 0; });
    return std::pair(!is_shared, reach(a));
  };
  int order[Selection::max_axes];
  std::iota(order, order + axes, 0);
  std::stable_sort(order, order + axes, [&](int a, int b) { return key(a) < key(b); });
  is_reordered_ = !std::is_sorted(order, order + axes);
  const Selection before = selection_;
  for (int a = 0; a < axes; ++a) selection_.axis[a] = before.axis[order[a]];
  for (int i = 0; i < operands; ++i) {
    const Strides own = strides_[i];
    for (int a = 0; a < axes; ++a) strides_[i].axes[a] = own.axes[order[a]];
    if (axes > 0) strides_[i].to_vector = strides_[i].axes[0];
  }
}

// The rows of a tile lie along the axis that leaves the fewest of them empty. A thread that must
// meet its elements in order, or that shares its sums with its warp, takes one pack at a time.
void TiledView::cut_into_tiles() {
  const int line = selection_.batch_axes;
  const bool has_shares = call.mode == Mode::reproducible &&
                          planned.accumulator_bytes > tuning::generator::max_held_binned_sums *
                                                          int{sizeof(reducers::BinnedSum)};
  const int64_t rows = std::exchange(planned.rows, 1);
  // Along the fastest axis the rows are far enough apart that neighbouring threads use whole
  // sectors.
  const int64_t min_distance =
      arrangement_of(functor_, call) == Arrangement::interleaved
          ? 1
          : ceil_div(tuning::views::min_row_bytes, functor_.vectors[0].element_bytes);
  const auto tiles_along = [&](int a) {
    const int64_t packs = selection_.axis[a].length / planned.width;
    return std::max(ceil_div(packs, rows), a == line ? std::min(packs, min_distance) : 1);
  };
  int chosen = -1;
  double most_used = 0;
  for (int a = line; !functor_.depends_on_order && !has_shares && a < selection_.axes; ++a) {
    const int64_t length = selection_.axis[a].length;
    const double used = static_cast<double>(length) / static_cast<double>(tiles_along(a));
    if (length > INT32_MAX || used < most_used) continue;
    chosen = a;
    most_used = used;
  }
  const int along = std::max(chosen, line);
  for (int i = 0; i < functor_.vectors.size; ++i) {
    strides_[i].axes[line] = strides_[i].site;
    strides_[i].site = std::exchange(strides_[i].axes[along], 0);
  }
  selection_.axis[line].step = 0;
  line_packs_ = selection_.axis[along].length / planned.width;
  const int64_t tiles = chosen < 0 ? line_packs_ : tiles_along(chosen);
  if (chosen >= 0) {
    row_distance_ = tiles;
    tile_span_ = tiles * rows;
  }
  n = n / selection_.axis[along].length * tiles * planned.width;
  selection_.axis[along] = Axis::of(tiles, 1);
}

}  // namespace mvr::cuda
