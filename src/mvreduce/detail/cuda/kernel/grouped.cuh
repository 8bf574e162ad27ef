// Vectors whose sites lie in groups, as QUDA's and Grid's do, or in fixed point. A thread takes
// whole sites, so each pack of a tile is a site, and neighbouring threads load neighbouring runs.
#pragma once

#include <mvreduce/detail/cuda/kernel/tiles.cuh>
#include <mvreduce/detail/numeric/scales.hpp>
#include <mvreduce/order.hpp>

namespace mvr::cuda {

// Sites as they lie in memory.
template <class Stored, int Site, int Rows>
struct PlainSites {
  Stored stored[Rows][Site];

  __device__ __forceinline__ Stored &operator()(int row, int k) { return stored[row][k]; }
};

// Sites in fixed point. The functor sees floats, which a store rounds a site at a time.
template <class Stored, int Site, int Rows>
struct FixedSites {
  static constexpr bool is_complex = std::is_class_v<Stored>;
  using Value = std::conditional_t<is_complex, math::C, float>;

  Stored stored[Rows][Site];
  float scales[Rows];
  Value values[Rows][Site];

  __device__ __forceinline__ Value &operator()(int row, int k) {
    const Stored &element = stored[row][k];
    if constexpr (is_complex) {
      values[row][k] = {static_cast<float>(element.re), static_cast<float>(element.im)};
    } else {
      values[row][k] = element;
    }
    return values[row][k] = math::single::multiply(values[row][k], scales[row]);
  }

  __device__ __forceinline__ void round(int row) {
    if constexpr (is_complex) {
      scales[row] = detail::round_site(&values[row][0].re, 2 * Site, &stored[row][0].re);
    } else {
      scales[row] = detail::round_site(values[row], Site, stored[row]);
    }
  }
};

// One vector of the batch. `Format` is a detail::Element.
template <class Format>
class GroupedCursor : public Cursor<typename Format::Stored> {
  using Stored = typename Format::Stored;
  static constexpr detail::Order order = Format::order();
  static constexpr int size = sizeof(Stored), site = order.site, together = order.together;
  static constexpr int word = order.word_bytes(size), run_bytes = together * size;
  static constexpr bool has_scales = order.has_scales;
  // In a small group, the rest of a cache line is the next run of the same sites.
  static constexpr Load how = order.group == order.all_sites ? Load::plain : Load::whole_line;

  template <class Shape>
  using Registers = std::conditional_t<has_scales, FixedSites<Stored, site, Shape::rows>,
                                       PlainSites<Stored, site, Shape::rows>>;

 public:
  template <int Size>
  __device__ __forceinline__ GroupedCursor(const VectorOperand &operand, const Table<Size> &table,
                                           std::int64_t vector, std::int64_t sites)
      : Cursor<Stored>(operand, table, vector), sites_(sites) {}

  template <class Shape>
  __device__ __forceinline__ Registers<Shape> unloaded(const Tile<Shape> & /*tile*/) const {
    return {};
  }

  // Unless `is_wanted`, the registers are left undefined.
  template <class Shape>
  __device__ __forceinline__ Registers<Shape> load(const Tile<Shape> &tile,
                                                   bool is_wanted = true) const {
    Registers<Shape> sites;
#pragma unroll
    for (int row = 0; row < Shape::rows; ++row) {
      const detail::Order::Place place = place_of(tile, row);
      each_word(place, [&](int offset, const char *at) {
        load_word<word, how>(reinterpret_cast<char *>(sites.stored[row]) + offset, at,
                             is_wanted && tile.has(row));
      });
      if constexpr (has_scales)
        load_word<sizeof(float), how>(&sites.scales[row], this->first + place.scale,
                                      is_wanted && tile.has(row));
    }
    return sites;
  }

  template <class Shape>
  __device__ __forceinline__ void store(const Tile<Shape> &tile, Registers<Shape> &sites) const {
#pragma unroll
    for (int row = 0; row < Shape::rows; ++row) {
      if (row > 0 && !tile.has(row)) break;
      const detail::Order::Place place = place_of(tile, row);
      if constexpr (has_scales) {
        sites.round(row);
        store_word<sizeof(float)>(this->first + place.scale, &sites.scales[row]);
      }
      each_word(place, [&](int offset, char *at) {
        store_word<word>(at, reinterpret_cast<const char *>(sites.stored[row]) + offset);
      });
    }
  }

  // A site that is too long for registers is read and written where it lies.
  template <class Shape>
  __device__ __forceinline__ auto in_memory(const Tile<Shape> &tile) const {
    static_assert(!has_scales);
    return [this, &tile](int row, int k) -> Stored & {
      const detail::Order::Place place = place_of(tile, row);
      return reinterpret_cast<Stored *>(this->first + place.first +
                                        k / together * place.step)[k % together];
    };
  }

  template <class Shape>
  __device__ __forceinline__ void prefetch(const Tile<Shape> &tile) const {
#pragma unroll 1
    for (int row = 0; row < Shape::rows && tile.has(row); ++row)
      prefetch_site(tile.pack + std::int64_t{row} * tile.row_step);
  }

  // It does nothing if the vector has no such site.
  __device__ __forceinline__ void prefetch_site(std::int64_t index) const {
    if (static_cast<std::uint64_t>(index) >= static_cast<std::uint64_t>(sites_)) return;
    const detail::Order::Place place = Format::order().place(index, sites_, size);
#pragma unroll(site / together <= 4 ? 4 : 1)
    for (int run = 0; run < site / together; ++run)
      prefetch_to_l2(this->first + place.first + run * place.step);
    if constexpr (has_scales) prefetch_to_l2(this->first + place.scale);
  }

 private:
  template <class Shape>
  __device__ __forceinline__ detail::Order::Place place_of(const Tile<Shape> &tile, int row) const {
    return Format::order().place(tile.pack + std::int64_t{row} * tile.row_step, sites_, size);
  }

  // Calls body(offset within the site, address).
  template <class Body>
  __device__ __forceinline__ void each_word(const detail::Order::Place &place,
                                            const Body &body) const {
    char *run = this->first + place.first;
#pragma unroll
    for (int offset = 0; offset < site * size; offset += run_bytes, run += place.step) {
#pragma unroll
      for (int i = 0; i < run_bytes; i += word) body(offset + i, run + i);
    }
  }

  std::int64_t sites_;
};

}  // namespace mvr::cuda
