// One site of each vector of a functor of sites, as a thread loads and stores it.
#pragma once

#include <mvreduce/detail/cuda/kernel/grouped.cuh>

namespace mvr::cuda {

// A site of `Size` elements of a vector whose sites lie one after the other. If IsHeld it is loaded
// into registers, and otherwise each element is read where it is used.
template <class T, int Size, bool IsHeld>
class ConsecutiveSite {
 public:
  template <int Words>
  __device__ __forceinline__ ConsecutiveSite(const VectorOperand &operand,
                                             const Table<Words> &table,
                                             const SiteLaunch & /*launch*/,
                                             detail::Position position)
      : field(first_of(operand, table, position.field)),
        inc_(operand.inc),
        first_(field + position.site * Size * inc_) {}

  // For a whole warp, and then end_load() is too.
  template <bool Vectorised>
  __device__ __forceinline__ void start_load() {
    if constexpr (IsHeld && Vectorised && Wide::can_load_together) {
      held_.template load_together<Load::whole_line>(first_);
    } else if constexpr (IsHeld) {
      Pack<T, Size, Vectorised> loaded;
      loaded.template load<Load::whole_line>(first_, inc_, true);
      memcpy(held_.elements, loaded.elements, sizeof held_);
    }
  }

  template <bool Vectorised>
  __device__ __forceinline__ void end_load() {
    if constexpr (IsHeld && Vectorised && Wide::can_load_together) held_.swap_words();
  }

  __device__ __forceinline__ T operator[](int c) const {
    if constexpr (IsHeld) {
      return held_.elements[c];
    } else {
      return *reinterpret_cast<const T *>(first_ + c * inc_);
    }
  }

  template <bool MayExchange>
  __device__ __forceinline__ void store(const T (&values)[Size], bool vectorised) const {
    if constexpr (IsHeld) {
      if (vectorised) {
        Wide stored;
        memcpy(stored.elements, values, sizeof stored);
        return stored.template store<MayExchange>(first_, inc_);
      }
    }
#pragma unroll(IsHeld ? Size : 1)
    for (int c = 0; c < Size; ++c) *reinterpret_cast<T *>(first_ + c * inc_) = values[c];
  }

  __device__ __forceinline__ void prefetch() const {
    constexpr int step = 64 / sizeof(T);
#pragma unroll 1
    for (int c = 0; c < Size; c += step) prefetch_to_l2(first_ + c * inc_);
  }

  char *field;

 private:
  using Wide = Pack<T, Size, true>;

  std::int64_t inc_;
  char *first_;
  std::conditional_t<IsHeld, Wide, char> held_;
};

// The same for a vector of a grouped order. `Format` is a detail::Element.
template <class Format, bool IsHeld>
class GroupedSite {
  static constexpr int size = Format::order().site;
  static constexpr bool is_held = IsHeld || Format::order().has_scales;
  using OneSite = Tile<Tiling<1, size, size, Form::sites>>;
  using Registers = decltype(std::declval<GroupedCursor<Format>>().unloaded(OneSite{}));
  using Value = std::decay_t<decltype(std::declval<Registers>()(0, 0))>;

 public:
  template <int Words>
  __device__ __forceinline__ GroupedSite(const VectorOperand &operand, const Table<Words> &table,
                                         const SiteLaunch &launch, detail::Position position)
      : cursor_(operand, table, position.field, launch.n),
        tile_{position.site, 0, 1, 0},
        field(cursor_.first) {}

  template <bool Vectorised>
  __device__ __forceinline__ void start_load() {
    if constexpr (is_held) held_ = cursor_.load(tile_);
  }
  template <bool Vectorised>
  __device__ __forceinline__ void end_load() {}

  __device__ __forceinline__ Value operator[](int c) const {
    if constexpr (is_held) {
      return held_(0, c);
    } else {
      return cursor_.in_memory(tile_)(0, c);
    }
  }

  template <bool MayExchange>
  __device__ __forceinline__ void store(const Value (&values)[size], bool /*vectorised*/) const {
    if constexpr (is_held) {
      Registers stored{};
#pragma unroll
      for (int c = 0; c < size; ++c) stored(0, c) = values[c];
      cursor_.store(tile_, stored);
    } else {
#pragma unroll 1
      for (int c = 0; c < size; ++c) cursor_.in_memory(tile_)(0, c) = values[c];
    }
  }

  __device__ __forceinline__ void prefetch() const { cursor_.prefetch(tile_); }

 private:
  GroupedCursor<Format> cursor_;
  OneSite tile_;
  mutable std::conditional_t<is_held, Registers, char> held_;

 public:
  char *field;
};

// For a whole warp. All the loads are issued before the first is used.
template <class... Sites>
__device__ __forceinline__ void load_sites(bool vectorised, Sites &...sites) {
  if (vectorised) {
    (sites.template start_load<true>(), ...);
    keep_loads_above();
    (sites.template end_load<true>(), ...);
  } else {
    (sites.template start_load<false>(), ...);
  }
}

}  // namespace mvr::cuda
