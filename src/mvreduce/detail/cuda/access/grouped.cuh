// The accessor of a vector whose sites lie in groups, as QUDA's and Grid's do, or in fixed point. A
// thread takes whole sites, so each pack of a tile is a site, and neighbouring threads load
// neighbouring runs.
#pragma once

#include <mvreduce/detail/abi/gathered.hpp>
#include <mvreduce/detail/cuda/access/cursor.cuh>
#include <mvreduce/detail/numeric/scales.hpp>
#include <mvreduce/order.hpp>

namespace mvr::cuda {

// Sites in fixed point. The functor sees floats, which a store rounds a site at a time.
template <class Stored, int Site, int Rows>
struct FixedSites {
  static constexpr bool is_complex = std::is_class_v<Stored>;
  using Value = std::conditional_t<is_complex, math::C, float>;

  Pack<Stored, Site> packs[Rows];
  float scales[Rows];
  Value values[Rows][Site];

  __device__ __forceinline__ Value &operator()(int row, int k) {
    const Stored &element = packs[row].elements[k];
    if constexpr (is_complex) {
      values[row][k] = {static_cast<float>(element.re), static_cast<float>(element.im)};
    } else {
      values[row][k] = element;
    }
    return values[row][k] = math::single::multiply(values[row][k], scales[row]);
  }

  __device__ __forceinline__ void round(int row) {
    if constexpr (is_complex) {
      scales[row] = detail::round_site(&values[row][0].re, 2 * Site, &packs[row].elements[0].re);
    } else {
      scales[row] = detail::round_site(values[row], Site, packs[row].elements);
    }
  }
};

// One such site, whose integers are loaded only where the functor uses them.
template <class V>
struct LateFixedSite : FixedSites<typename V::Format::Stored, V::components, 1> {
  functors::GatheredSite<V> in_memory;

  __device__ __forceinline__ typename V::Value &operator()(int /*row*/, int k) {
    return this->values[0][k] = in_memory.template at<0>(k);
  }
};

// One vector of the batch. `Format` is a detail::Element.
template <class Format>
class GroupedCursor {
  using Stored = typename Format::Stored;
  using Place = detail::Order::Place;
  static constexpr detail::Order order = Format::order();
  static constexpr int size = sizeof(Stored), site = order.site, together = order.together;
  static constexpr int runs = site / together, run_bytes = together * size;
  static constexpr int word = order.word_bytes(size), rest_word = order.rest_word_bytes(size);
  static constexpr bool has_scales = order.has_scales, has_rest = order.rest() > 0;
  // In a small group, the rest of a cache line is the next run of the same sites.
  static constexpr Load how = order.group == order.all_sites ? Load::plain : Load::whole_line;

  template <class AnyTile>
  using Registers = std::conditional_t<has_scales, FixedSites<Stored, site, AnyTile::Shape::rows>,
                                       Packs<Stored, site, AnyTile::Shape::rows>>;

  struct InMemory {
    char *vector;
    Place place;
    int start;

    __device__ __forceinline__ Stored &operator()(int /*row*/, int k) const {
      return *reinterpret_cast<Stored *>(vector + Format::order().offset(place, start + k, size));
    }
  };

 public:
  template <int Size>
  __device__ __forceinline__ GroupedCursor(const VectorOperand &operand, const Table<Size> &table,
                                           std::int64_t vector, std::int64_t sites)
      : GroupedCursor(first_of(operand, table, vector), sites) {}
  __device__ __forceinline__ GroupedCursor(char *first, std::int64_t sites)
      : first(first), sites_(sites) {}

  template <class AnyTile>
  [[nodiscard]] __device__ __forceinline__ auto unloaded(const AnyTile & /*tile*/) const {
    return Registers<AnyTile>{};
  }

  // Unless `is_wanted`, the registers are left undefined.
  template <class AnyTile>
  [[nodiscard]] __device__ __forceinline__ auto load(const AnyTile &tile,
                                                     bool is_wanted = true) const {
    Registers<AnyTile> sites;
#pragma unroll
    for (int row = 0; row < AnyTile::Shape::rows; ++row) {
      const Place place = place_of(tile.site_of(row));
      each_word(place, [&](auto bytes, int offset, const char *at) {
        load_word<decltype(bytes)::value, how>(reinterpret_cast<char *>(&sites.packs[row]) + offset,
                                               at, is_wanted && tile.has(row));
      });
      if constexpr (has_scales)
        load_word<sizeof(float), how>(&sites.scales[row], first + place.scale,
                                      is_wanted && tile.has(row));
    }
    return sites;
  }

  template <class AnyTile>
  __device__ __forceinline__ void store(const AnyTile &tile, Registers<AnyTile> &sites) const {
#pragma unroll
    for (int row = 0; row < AnyTile::Shape::rows; ++row) {
      if (row > 0 && !tile.has(row)) break;
      const Place place = place_of(tile.site_of(row));
      if constexpr (has_scales) {
        sites.round(row);
        store_word<sizeof(float)>(first + place.scale, &sites.scales[row]);
      }
      each_word(place, [&](auto bytes, int offset, char *at) {
        store_word<decltype(bytes)::value>(
            at, reinterpret_cast<const char *>(&sites.packs[row]) + offset);
      });
    }
  }

  // Takes the place of the registers, for a tile of one site that is too long for them.
  template <class AnyTile>
  [[nodiscard]] __device__ __forceinline__ auto in_memory(const AnyTile &tile) const {
    static_assert(!has_scales);
    return InMemory{first, place_of(tile.site_of(0)), tile.start_in_site()};
  }

  // The same for a site that is only read, whose words are loaded as a gathered site's are.
  // Streaming is only for elements that fill a word, since the compiler cannot merge such loads.
  template <class V, bool IsStreamed>
  [[nodiscard]] __device__ __forceinline__ auto by_entries(std::int64_t index) const {
    if constexpr (IsStreamed && size == 16) {
      return [where = InMemory{first, place_of(index), 0}](int row, int k) {
        Stored value;
        load_word<size, Load::streaming>(&value, reinterpret_cast<const char *>(&where(row, k)),
                                         true);
        return value;
      };
    } else {
      return [own = functors::GatheredSite<V>(first, sites_, index)](int /*row*/, int k) {
        return own.template at<0>(k);
      };
    }
  }

  // The same for a site in fixed point that is also written. Its new values wait in registers for
  // store(), which rounds them together.
  template <class V>
  [[nodiscard]] __device__ __forceinline__ auto by_entries_to_round(std::int64_t index) const {
    return LateFixedSite<V>{{}, {first, sites_, index}};
  }

  template <class AnyTile>
  __device__ __forceinline__ void prefetch(const AnyTile &tile) const {
#pragma unroll 1
    for (int row = 0; row < AnyTile::Shape::rows && tile.has(row); ++row)
      prefetch_site(tile.site_of(row));
  }

  // It does nothing if the vector has no such site.
  __device__ __forceinline__ void prefetch_site(std::int64_t index) const {
    if (static_cast<std::uint64_t>(index) >= static_cast<std::uint64_t>(sites_)) return;
    const Place place = place_of(index);
#pragma unroll(runs <= 4 ? 4 : 1)
    for (int run = 0; run < runs; ++run) prefetch_to_l2(first + place.first + run * place.step);
    if constexpr (has_rest) prefetch_to_l2(first + place.rest);
    if constexpr (has_scales) prefetch_to_l2(first + place.scale);
  }

  char *first;

 private:
  [[nodiscard]] __device__ __forceinline__ Place place_of(std::int64_t index) const {
    return Format::order().place(index, sites_, size);
  }

  // Calls body(bytes of the word, offset within the site, address).
  template <class Body>
  __device__ __forceinline__ void each_word(const Place &place, const Body &body) const {
    char *run = first + place.first;
#pragma unroll
    for (int offset = 0; offset < runs * run_bytes; offset += run_bytes, run += place.step) {
#pragma unroll
      for (int i = 0; i < run_bytes; i += word)
        body(std::integral_constant<int, word>(), offset + i, run + i);
    }
#pragma unroll
    for (int i = 0; runs * run_bytes + i < site * size; i += rest_word)
      body(std::integral_constant<int, rest_word>(), runs * run_bytes + i, first + place.rest + i);
  }

  std::int64_t sites_;
};

}  // namespace mvr::cuda
