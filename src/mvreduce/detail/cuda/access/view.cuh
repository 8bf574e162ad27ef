// Moves a functor's accessors to the vectors and the lines of a launch's View.
#pragma once

#include <mvreduce/detail/cuda/access/gathered.cuh>
#include <mvreduce/detail/cuda/access/site.cuh>
#include <mvreduce/detail/cuda/access/vectors.cuh>

namespace mvr::cuda {

// The accessor of a parameter in the kernel of sites.
template <class V>
using SiteCursorOf = std::conditional_t<
    V::is_gathered, GatheredCursor<V>,
    std::conditional_t<V::is_grouped, GroupedCursor<typename V::Format>, SiteCursor<V>>>;

template <class K, class VectorOperands, int Size>
struct Viewer {
  const View &view;
  const VectorOperands &operands;
  const Table<Size> &table;

  // At the start of a vector of the call, or of a line that segments are cut from. also(axis,
  // digit) is told of each digit of its number, and of its field as axis -1.
  template <class Also = detail::Selection::Stay>
  [[nodiscard]] __device__ __forceinline__ auto of_vector(std::int64_t vector,
                                                          const Also &also = {}) const {
    std::int64_t moved[K::Vectors::size + 1] = {};
    if (view.pitch > 0) await_table();
    const std::int64_t field = view.selection.field_of(vector, [&](int axis, std::int64_t digit) {
      K::Vectors::each([&](auto v) { moved[decltype(v)::position] += digit * stride(v, axis); });
      also(axis, digit);
    });
    also(-1, field);
    auto cursors = cursors_of<K>(operands, table, field - view.first_field, view.n / K::site);
    K::Vectors::each([&](auto v) { cursors[v].first += moved[decltype(v)::position]; });
    return cursors;
  }

  // For site `index` of a vector of the launch, which lies in this field. A tile says which site of
  // its line it is.
  [[nodiscard]] __device__ __forceinline__ auto of_site(std::int64_t vector, std::int64_t index,
                                                        std::int64_t field, std::int64_t n) const {
    auto cursors = cursors_of<K, SiteCursorOf>(operands, table, field, n);
    if (view.pitch == 0) return cursors;
    const detail::Selection &selection = view.selection;
    selection.at(selection.origin(view.first_vector + vector, mover(cursors)), index,
                 mover(cursors));
    K::Vectors::each([&](auto v) {
      if constexpr (!decltype(v)::is_grouped && !decltype(v)::is_gathered) {
        auto &x = cursors[v];
        x.step = operands.at[decltype(v)::position].inc;
#pragma unroll
        for (int a = 0; a < x.strides.axes; ++a)
          x.strides.of_axis[a] = stride(v, selection.axes + a);
      }
    });
    return cursors;
  }

  // What Selection::origin and Selection::at take as `move`.
  template <class Cursors>
  [[nodiscard]] __device__ __forceinline__ auto mover(Cursors &cursors) const {
    return [&](int axis, std::int64_t digit) {
      K::Vectors::each([&](auto v) { cursors[v].first += digit * stride(v, axis); });
    };
  }

 private:
  __device__ __forceinline__ void await_table() const {
    if (table.uploaded != nullptr) wait_for_earlier_kernels();  // one of them uploads it
  }

  template <class V>
  [[nodiscard]] __device__ __forceinline__ std::int64_t stride(V /*v*/, int axis) const {
    const int word = view.strides + V::position * view.pitch + axis;
    return static_cast<std::int64_t>(table.uploaded != nullptr ? table.uploaded[word]
                                                               : table.words[word]);
  }
};

template <class K, class VectorOperands, int Size>
__device__ __forceinline__ Viewer<K, VectorOperands, Size> viewer_of(const View &view,
                                                                     const VectorOperands &operands,
                                                                     const Table<Size> &table) {
  return {view, operands, table};
}

}  // namespace mvr::cuda
