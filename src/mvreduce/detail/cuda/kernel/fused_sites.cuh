// The tile of a fused kernel whose vectors are in fixed point. It is one site for each thread.
#pragma once

#include <mvreduce/detail/cuda/kernel/fused.cuh>
#include <mvreduce/detail/cuda/kernel/grouped.cuh>

namespace mvr::cuda {

template <int Site, bool Backward>
struct FusedSiteTiling : Tiling<1, Site, Site, Form::vectorised> {
  static constexpr bool backward = Backward;
};

// It has the members of any other HeldTile. A slot is a site's integers and its scale.
template <int Site, bool Backward, int Slots>
struct HeldTile<FusedSiteTiling<Site, Backward>, Slots, false>
    : Tile<FusedSiteTiling<Site, Backward>> {
  int first_row;
  unsigned held_rows;
  bool spills_from_l2;

  // The thread's next site is fetched meanwhile, since rounding takes a good deal of arithmetic.
  template <int Slot, bool IsWantedLater, class Format>
  __device__ __forceinline__ auto load(const GroupedCursor<Format> &x) const {
    auto sites = x.load(*this, !is_held<Slot>(0));
    constexpr int next = Backward ? -1 : 1;
    if (!is_held<Slot>(next)) x.prefetch_site(this->pack + next * std::int64_t{this->row_step});
    keep_loads_above();
    return sites;
  }

  template <class Format>
  __device__ __forceinline__ auto unloaded(const GroupedCursor<Format> &x) const {
    return x.unloaded(*this);
  }

  template <bool IsWantedLater, class Format, class Sites>
  __device__ __forceinline__ void store(const GroupedCursor<Format> &x, Sites &sites) const {
    x.store(*this, sites);
  }

  template <int Slot, class Sites>
  __device__ __forceinline__ void take(Sites &sites) const {
    each_word<Slot>(sites,
                    [](void *own, const unsigned &held) { memcpy(own, &held, sizeof held); });
  }

  template <int Slot, class Sites>
  __device__ __forceinline__ void leave(Sites &sites) const {
    each_word<Slot>(sites, [](const void *own, unsigned &held) {
      unsigned word = 0;
      memcpy(&word, own, sizeof word);
      held = word;
    });
  }

  template <int Slot, class Format>
  __device__ __forceinline__ void prefetch(const GroupedCursor<Format> &x) const {
    if (!is_held<Slot>(0)) x.prefetch(*this);
  }

 private:
  template <int Slot>
  [[nodiscard]] __device__ __forceinline__ bool is_held(int row) const {
    return Slot != not_held && static_cast<unsigned>(first_row + row) < held_rows;
  }

  // Calls body(address in the registers, word in shared memory).
  template <int Slot, class Sites, class Body>
  __device__ __forceinline__ void each_word(Sites &sites, const Body &body) const {
    extern __shared__ unsigned held_words[];
    constexpr int words = sizeof sites.stored / sizeof(unsigned);
    if (!is_held<Slot>(0)) return;
    const int of_slot = (first_row * Slots + Slot) * (words + 1) * block_threads;
    unsigned *held = held_words + of_slot + threadIdx.x;
#pragma unroll
    for (int i = 0; i < words; ++i, held += block_threads)
      body(reinterpret_cast<char *>(sites.stored) + i * sizeof(unsigned), *held);
    body(sites.scales, *held);
  }
};

}  // namespace mvr::cuda
