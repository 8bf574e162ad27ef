// How blocks hand partial results to each other with no fence. Scratch memory is all zeros between
// launches and no word of a parcel is zero, so each word shows by itself that it has come.
#pragma once

#include <mvreduce/detail/cuda/block/reduce.cuh>
#include <mvreduce/detail/cuda/arch/memory.cuh>

#include <cstdint>

namespace mvr::cuda {

// Any totals. Each word is XORed with a key that differs from its low half, and the key goes with
// them. A high half may be padding, whose value is not to be relied on.
template <class Totals>
struct Parcel {
  static constexpr int count = parcel_bytes(sizeof(Totals)) / sizeof(std::uint64_t);
  static constexpr int batch = parcels_in_flight(sizeof(Totals));

  std::uint64_t at[count];

  __device__ __forceinline__ static Parcel of(const Totals &totals) {
    const auto words = Words<Totals>::of(totals);
    std::uint32_t key = first_parcel_key;
#pragma unroll 1
    for (;; ++key) {
      bool is_taken = false;
#pragma unroll
      for (const std::uint64_t word : words.at) is_taken |= static_cast<std::uint32_t>(word) == key;
      if (!is_taken) break;
    }
    Parcel parcel;
#pragma unroll
    for (int i = 0; i < count; ++i) parcel.at[i] = i < words.count ? words.at[i] ^ key : key;
    return parcel;
  }

  __device__ __forceinline__ static bool has_come(std::uint64_t word) {
    return static_cast<std::uint32_t>(word) != 0;
  }

  [[nodiscard]] __device__ __forceinline__ Totals value() const {
    Words<Totals> words;
#pragma unroll
    for (int i = 0; i < words.count; ++i)
      words.at[i] = at[i] ^ static_cast<std::uint32_t>(at[count - 1]);
    return words.value();
  }
};

// Terms of sums of doubles need no key, since -0 adds as +0 does.
template <class Number>
struct TermParcel {
  static constexpr int count = Words<Number>::count;
  static constexpr int batch = terms_in_flight;

  std::uint64_t at[count];

  __device__ __forceinline__ static TermParcel of(const Number &term) {
    const auto words = Words<Number>::of(term);
    TermParcel parcel;
#pragma unroll
    for (int i = 0; i < count; ++i) parcel.at[i] = words.at[i] != 0 ? words.at[i] : 1ULL << 63;
    return parcel;
  }

  __device__ __forceinline__ static bool has_come(std::uint64_t word) { return word != 0; }

  [[nodiscard]] __device__ __forceinline__ Number value() const {
    Number term;
    memcpy(static_cast<void *>(&term), at, sizeof term);
    return term;
  }
};

// One row of a Tree's slots. The first 16 bytes of them all lie together, and then the second, so
// that a warp's loads coalesce. Loads and stores are relaxed atomics; CCCL's would take one word
// at a time.
template <class P>
class Slots {
 public:
  // A slot of the tree may stand for `each` of these.
  __device__ __forceinline__ Slots(const Tree &tree, unsigned row, unsigned each = 1)
      : length_(tree.slots * each), words_(tree.partials + std::size_t{row} * length_ * P::count) {}

  __device__ __forceinline__ void post(unsigned slot, const P &parcel) const {
    if constexpr (P::count == 1) {
      asm volatile("st.relaxed.gpu.global.b64 [%0], %1;" ::"l"(word(slot, 0)), "l"(parcel.at[0]));
    } else {
#pragma unroll
      for (int i = 0; i < P::count; i += 2) {
        asm volatile("st.relaxed.gpu.global.v2.b64 [%0], {%1, %2};" ::"l"(word(slot, i)),
                     "l"(parcel.at[i]), "l"(parcel.at[i + 1]));
      }
    }
  }

  // For a whole warp. Each thread waits for every `step`-th slot from `first` to `end`, empties it,
  // and calls take(value) in order. The warp loops as one: threads that left a wait apart would
  // stay apart, and their shuffles would cost 1 us more.
  template <class Take>
  __device__ __forceinline__ void collect(unsigned first, unsigned end, unsigned step,
                                          const Take &take) const {
#pragma unroll 1
    for (; __any_sync(~0U, first < end); first += P::batch * step) {
      P loaded[P::batch];
#pragma unroll 1
      for (bool whole = false; !__all_sync(~0U, whole);) {
#pragma unroll
        for (unsigned i = 0; i < P::batch; ++i)
          loaded[i] = peek(first + i * step, first + i * step < end);
        keep_loads_above();
        whole = true;
#pragma unroll
        for (unsigned i = 0; i < P::batch; ++i)
          whole &= first + i * step >= end || is_whole(loaded[i]);
      }
#pragma unroll
      for (unsigned i = 0; i < P::batch; ++i) {
        if (first + i * step >= end) break;
        post(first + i * step, P{});
        take(loaded[i].value());
      }
    }
  }

 private:
  [[nodiscard]] __device__ __forceinline__ std::uint64_t *word(unsigned slot, int i) const {
    return words_ + (slot * min(P::count, 2) + i * length_);
  }

  // The condition is inside the PTX for the same reason as in load_word().
  [[nodiscard]] __device__ __forceinline__ P peek(unsigned slot, bool wanted) const {
    P parcel;
    if constexpr (P::count == 1) {
      asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p ld.relaxed.gpu.global.b64 %0, [%1]; }"
                   : "=l"(parcel.at[0])
                   : "l"(word(slot, 0)), "r"(int{wanted}));
    } else {
#pragma unroll
      for (int i = 0; i < P::count; i += 2) {
        asm volatile(
            "{ .reg .pred p; setp.ne.b32 p, %3, 0; @p ld.relaxed.gpu.global.v2.b64 {%0, %1}, [%2]; "
            "}"
            : "=l"(parcel.at[i]), "=l"(parcel.at[i + 1])
            : "l"(word(slot, i)), "r"(int{wanted}));
      }
    }
    return parcel;
  }

  __device__ __forceinline__ static bool is_whole(const P &parcel) {
    bool whole = true;
#pragma unroll
    for (const std::uint64_t word : parcel.at) whole &= P::has_come(word);
    return whole;
  }

  unsigned length_;
  std::uint64_t *words_;
};

}  // namespace mvr::cuda
