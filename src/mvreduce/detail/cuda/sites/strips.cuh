// The order in which a functor that gathers visits its sites.
//
// On a lattice the furthest neighbour of a site is one time slice on. If two slices of all the
// batch's vectors do not fit in L2, each site would come from DRAM three times. So the slices are
// cut into strips, and the blocks take one strip through all the slices before they start on the
// next.
#pragma once

#include <mvreduce/detail/cuda/access/vectors.cuh>

namespace mvr::cuda {

// It stands for a gathered field, and only notes the sites that are asked for.
template <class V>
struct ReachProbe {
  struct Site {
    template <int Entry>
    [[nodiscard]] __device__ __forceinline__ static typename V::Value at(int /*c*/) {
      return {};
    }
    __device__ __forceinline__ typename V::Value operator[](int /*c*/) const { return {}; }
  };

  // A site that is further away than `limit` is in a halo, or belongs to a field of another size.
  [[nodiscard]] __device__ __forceinline__ Site site(std::int64_t number) const {
    const auto distance = static_cast<unsigned>(number) - own;
    if (distance <= limit) reach = max(reach, distance);
    return {};
  }

  unsigned own, limit;
  unsigned &reach;
};

// The entries of a table, which are read where they lie.
template <class InMemory>
struct EntriesOf {
  __device__ __forceinline__ auto operator[](int c) const { return where(0, c); }

  InMemory where;
};

// How many sites further on the furthest neighbour of a site is. `tile` is that site.
template <class K, class Cursors, class AnyTile>
__device__ __forceinline__ unsigned reach_at(const Cursors &cursors, const AnyTile &tile,
                                             typename K::Coefficients coefficients,
                                             unsigned limit) {
  unsigned reach = 0;
  typename K::At at{};
  at.index = at.own_site = tile.pack;
  const auto element = [&](auto v) {
    using V = decltype(v);
    if constexpr (V::is_gathered) {
      return ReachProbe<V>{static_cast<unsigned>(tile.pack), limit, reach};
    } else if constexpr (V::has_scales) {  // whose values then count as 0
      return typename ReachProbe<V>::Site();
    } else {
      return EntriesOf<decltype(cursors[v].in_memory(tile))>{cursors[v].in_memory(tile)};
    }
  };
  K::gather(element, coefficients, at);
  return reach;
}

// The lengths count the stretches of sites that blocks take at once.
class Strips {
 public:
  Strips() = default;  // which leaves the order as it is

  __device__ __forceinline__ Strips(unsigned all, unsigned slice, unsigned wanted_width) {
    if (slice < 2 * wanted_width) return;
    slice_ = slice;
    slices_ = all / slice;
    width_ = (slice - 1) / (slice / wanted_width) + 1;
  }

  // Which stretch has this turn. Those after the last whole slice keep their turns.
  [[nodiscard]] __device__ __forceinline__ unsigned at(unsigned turn) const {
    if (turn >= slices_ * slice_) return turn;
    const unsigned start = turn / (width_ * slices_) * width_, rest = turn - start * slices_;
    const unsigned width = min(width_, slice_ - start);
    return rest / width * slice_ + start + rest % width;
  }

 private:
  unsigned slice_ = 0, slices_ = 0, width_ = 0;
};

}  // namespace mvr::cuda
