// All the vectors of a functor at once: an accessor for each, and a tile of each.
#pragma once

#include <mvreduce/detail/abi/body.hpp>
#include <mvreduce/detail/cuda/access/grouped.cuh>

namespace mvr::cuda {

using functors::List, functors::Position;

// The accessor of a vector parameter.
template <class V>
using CursorOf = std::conditional_t<V::is_grouped, GroupedCursor<typename V::Format>,
                                    Cursor<typename V::Value, V::components>>;

// A record of the accessors for one vector of the batch, whose fields have this many sites.
template <class K, template <class> class Accessor = CursorOf, class VectorOperands, int Size>
__device__ __forceinline__ auto cursors_of(const VectorOperands &operands, const Table<Size> &table,
                                           std::int64_t vector, std::int64_t sites) {
  return K::Vectors::map([&](auto v) {
    return Accessor<decltype(v)>(operands.at[decltype(v)::position], table, vector, sites);
  });
}

// Moves the cursors on to the first one's next 16-byte boundary. Gives the elements passed over.
template <class First, class... Others, class Cursors>
__device__ __forceinline__ int peel(List<First, Others...> /*vectors*/, Cursors &cursors) {
  const unsigned bytes =
      static_cast<unsigned>(-reinterpret_cast<std::uintptr_t>(cursors[First()].first)) % 16;
  cursors[First()].first += bytes;
  ((cursors[Others()].first += bytes), ...);
  return static_cast<int>(bytes / sizeof(typename First::Value));
}

// How a tile of this shape takes a vector.
template <class V, class Shape>
struct Loading {
  // Each entry is loaded where the body first uses it.
  static constexpr bool is_late =
      Shape::gathers && V::reads &&
      V::components * sizeof(typename V::Value) > tuning::sites::max_early_bytes;
  static constexpr bool is_held =
      V::has_scales ? !is_late || V::writes
                    : !is_late && (V::is_grouped ? Shape::holds_grouped : Shape::holds_consecutive);
  // Neighbouring lanes load each other's sites: see Pack::load_together.
  static constexpr bool is_joint =
      V::reads && !V::is_grouped && is_held && (Shape::site > 1 || V::is_site) &&
      Shape::rows == 1 && Shape::vectorised && !Shape::gathers &&
      Pack<typename V::Value, Shape::width * V::components>::can_load_together;
};

template <class One, class... All>
inline constexpr bool is_like_written =
    ((All::writes && std::is_same_v<typename All::Format, typename One::Format>) || ...);

// A record that has, for each vector, something whose (row, k) is value k of a pack of the tile.
template <class... V, class Cursors, class AnyTile>
__device__ __forceinline__ auto load_tile(List<V...> vectors, const Cursors &cursors,
                                          const AnyTile &tile) {
  using Shape = typename AnyTile::Shape;
  auto values = vectors.map([&](auto v) {
    using How = Loading<decltype(v), Shape>;
    if constexpr (decltype(v)::is_gathered) {
      return cursors[v];
    } else if constexpr (How::is_late && decltype(v)::is_grouped && !decltype(v)::writes) {
      // A field like those that are written is one vector's own, and should leave L2 to the
      // neighbours. Links are shared by the batch.
      return cursors[v].template by_entries<decltype(v), is_like_written<decltype(v), V...>>(
          tile.site_of(0));
    } else if constexpr (How::is_late && decltype(v)::has_scales) {
      return cursors[v].template by_entries_to_round<decltype(v)>(tile.site_of(0));
    } else if constexpr (!How::is_held) {
      return cursors[v].in_memory(tile);
    } else if constexpr (decltype(v)::reads && !How::is_joint) {
      return cursors[v].load(tile);
    } else {
      return cursors[v].unloaded(tile);
    }
  });
  if constexpr ((Loading<V, Shape>::is_joint || ...)) {
    const auto each_joint = [&](const auto &body) {
      vectors.each([&](auto v) {
        if constexpr (Loading<decltype(v), Shape>::is_joint) body(cursors[v], values[v]);
      });
    };
    if (Shape::is_whole_warp || __activemask() == ~0U) {  // not so at the end of a vector
      each_joint([&](const auto &x, auto &own) {
        own.packs[0].template load_together<Shape::load>(x.address(tile));
      });
      keep_loads_above();
      each_joint([](const auto & /*x*/, auto &own) { own.packs[0].swap_words(); });
    } else {
      each_joint([&](const auto &x, auto &own) { own = x.load(tile); });
    }
  } else if constexpr (Shape::is_whole_warp && Shape::vectorised) {
    keep_loads_above();
  }
  return values;
}

template <class Vectors, class Cursors, class AnyTile, class Values>
__device__ __forceinline__ void store_tile(Vectors vectors, const Cursors &cursors,
                                           const AnyTile &tile, Values &values) {
  vectors.each([&](auto v) {
    if constexpr (decltype(v)::writes && Loading<decltype(v), typename AnyTile::Shape>::is_held)
      cursors[v].store(tile, values[v]);
  });
}

// Starts the tile of each vector that is read on its way to L2.
template <class Vectors, class Cursors, class AnyTile>
__device__ __forceinline__ void prefetch_tile(Vectors vectors, const Cursors &cursors,
                                              const AnyTile &tile) {
  vectors.each([&](auto v) {
    if constexpr (decltype(v)::reads) cursors[v].prefetch(tile);
  });
}

// The components of one element of a loaded tile.
template <class Values>
struct Components {
  Values &values;
  int row, first;

  __device__ __forceinline__ decltype(auto) operator[](int c) const {
    return values(row, first + c);
  }
};

// What a body takes as element k of a row, given the record from load_tile().
template <class Values>
struct TileElement {
  Values &values;
  int row, k;

  template <class V>
  __device__ __forceinline__ auto operator()(V v) const {
    return components(values[v], k * V::components);
  }

 private:
  template <class Own>
  __device__ __forceinline__ Components<Own> components(Own &own, int first) const {
    return {own, row, first};
  }
};

template <class Values>
__device__ __forceinline__ TileElement<Values> element_of(Values &values, int row, int k) {
  return {values, row, k};
}

}  // namespace mvr::cuda
