// Where the batch kernel finds its vectors. Only some forms take a view.
#pragma once

#include <mvreduce/detail/cuda/access/view.cuh>
#include <mvreduce/detail/cuda/kernel/operands.cuh>

namespace mvr::cuda {

// Each vector is one line, and vector v of the launch has coefficients and results number v.
template <class K, Form Which, bool TakesView = takes_view(Which)>
class BatchShape {
 public:
  using Launch = cuda::Launch;

  __device__ __forceinline__ BatchShape(const Launch &launch,
                                        const typename Parameters<K>::Vectors &vectors,
                                        const typename Parameters<K>::Table &table)
      : launch_(launch), vectors_(vectors), table_(table) {}

  [[nodiscard]] __device__ __forceinline__ auto cursors(std::int64_t vector) const {
    return cursors_of<K>(vectors_, table_, vector, launch_.n / K::site);
  }
  __device__ __forceinline__ static std::int64_t number(std::int64_t vector) { return vector; }
  [[nodiscard]] __device__ __forceinline__ std::int64_t length() const { return launch_.n; }

  // Calls body(cursors, tile) with those of the line on which a tile of the walk lies.
  template <class Cursors, class AnyTile, class Body>
  __device__ __forceinline__ static void on_line(const Cursors &cursors, const AnyTile &tile,
                                                 const Body &body) {
    body(cursors, tile);
  }

 private:
  const Launch &launch_;
  const typename Parameters<K>::Vectors &vectors_;
  const typename Parameters<K>::Table &table_;
};

template <class K, Form Which>
class BatchShape<K, Which, true> {
 public:
  using Launch = StridedLaunch;

  __device__ __forceinline__ BatchShape(const Launch &launch,
                                        const typename Parameters<K>::Vectors &vectors,
                                        const typename Parameters<K>::Table &table)
      : launch_(launch), viewer_{launch.view, vectors, table} {}

  [[nodiscard]] __device__ __forceinline__ auto cursors(std::int64_t vector) {
    vector_ = vector += launch_.view.first_vector;
    if constexpr (Which != Form::thread_per_line) return viewer_.of_vector(vector);
    // Here finding a vector is much of the work, and a thread ends with the one that it began with.
    return viewer_.of_vector(vector,
                             [&](int axis, std::int64_t digit) { number_ += digit * step(axis); });
  }

  [[nodiscard]] __device__ __forceinline__ std::int64_t number(std::int64_t vector) const {
    if (!launch_.is_reordered) return vector;
    if constexpr (Which == Form::thread_per_line) return number_;
    std::int64_t in_field = 0;
    const std::int64_t field = launch_.view.selection.field_of(
        vector, [&](int axis, std::int64_t digit) { in_field += digit * step(axis); });
    return field * step(-1) + in_field;
  }

  [[nodiscard]] __device__ __forceinline__ std::int64_t length() const {
    return launch_.view.selection.sites;
  }

  template <class Cursors, class AnyTile, class Body>
  __device__ __forceinline__ void on_line(Cursors cursors, AnyTile tile, const Body &body) const {
    const detail::Selection &selection = launch_.view.selection;
    // Rounding several sites leaves no registers for the cursors between tiles.
    if constexpr (K::traits.rounded_sites > 2) {
      std::int64_t vector = vector_;
      make_opaque(vector);
      cursors = viewer_.of_vector(vector);
    }
    if (Which == Form::strided && !selection.is_one_line() && tile.remaining > 0) {
      const std::int64_t pack = selection.at({}, tile.pack, viewer_.mover(cursors)).site;
      tile.first_index = (tile.pack - pack) * K::site;  // where that matters, a tile is one pack
      tile.pack = pack;
      tile.row_step = launch_.row_distance;
      tile.remaining =
          static_cast<unsigned>(min(launch_.line_packs - pack, std::int64_t{launch_.tile_span}));
    }
    body(cursors, tile);
  }

 private:
  // In the numbers of the results, along an axis of the batch or else from one field to the next.
  [[nodiscard]] __device__ __forceinline__ std::int64_t step(int axis) const {
    const detail::Selection &selection = launch_.view.selection;
    return axis < 0 ? selection.slices : selection.axis[axis].step;
  }

  const Launch &launch_;
  Viewer<K, typename Parameters<K>::Vectors, Parameters<K>::table_words> viewer_;
  std::int64_t vector_ = 0, number_ = 0;
};

template <class K, class Shape>
using BatchShapeOf = BatchShape<K, Shape::form>;

}  // namespace mvr::cuda
