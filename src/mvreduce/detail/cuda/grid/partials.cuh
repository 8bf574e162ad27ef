// How blocks hand partial results to each other without a fence. The slots are all zeros between
// launches, and a partial result is encoded so that none of its words is zero. Each word thus shows
// by itself that it has arrived. docs/architecture.md gives the argument in full.
#pragma once

#include <mvreduce/detail/abi/cuda.hpp>
#include <mvreduce/detail/cuda/arch/memory.cuh>
#include <mvreduce/detail/cuda/arch/scheduling.cuh>
#include <mvreduce/detail/cuda/block/words.cuh>
#include <mvreduce/detail/cuda/grid/poll_limit.cuh>

namespace mvr::cuda {

// Any accumulator. Each word is XORed with a key that differs from its low half, and the key is
// sent as the last word. Only the low halves count, since a high half may be padding.
template <class Accumulator>
struct EncodedAccumulator {
  static constexpr int count = slot_bytes(sizeof(Accumulator)) / sizeof(std::uint64_t);
  static constexpr int batch = slots_in_flight(sizeof(Accumulator));
  static constexpr int unrolled = Words<Accumulator>::unrolled;

  std::uint64_t at[count];

  __device__ __forceinline__ static EncodedAccumulator of(const Accumulator &accumulator) {
    const auto words = Words<Accumulator>::of(accumulator);
    std::uint32_t key = first_partial_key;
#pragma unroll 1
    for (;; ++key) {
      bool is_taken = false;
#pragma unroll unrolled
      for (const std::uint64_t word : words.at) is_taken |= static_cast<std::uint32_t>(word) == key;
      if (!is_taken) break;
    }
    EncodedAccumulator encoded;
#pragma unroll unrolled
    for (int i = 0; i < count; ++i) encoded.at[i] = i < words.count ? words.at[i] ^ key : key;
    return encoded;
  }

  __device__ __forceinline__ static bool has_arrived(std::uint64_t word) {
    return static_cast<std::uint32_t>(word) != 0;
  }

  [[nodiscard]] __device__ __forceinline__ Accumulator value() const {
    Words<Accumulator> words;
#pragma unroll unrolled
    for (int i = 0; i < words.count; ++i)
      words.at[i] = at[i] ^ static_cast<std::uint32_t>(at[count - 1]);
    return words.value();
  }
};

// Sums of doubles need no key. A zero is sent as -0, which adds as +0 does.
template <class Number, int Batch = tuning::blocks::slots_in_flight>
struct EncodedSum {
  static constexpr int count = Words<Number>::count;
  static constexpr int batch = Batch;
  static constexpr int unrolled = count;

  std::uint64_t at[count];

  __device__ __forceinline__ static EncodedSum of(const Number &term) {
    const auto words = Words<Number>::of(term);
    EncodedSum encoded;
#pragma unroll unrolled
    for (int i = 0; i < count; ++i) encoded.at[i] = words.at[i] != 0 ? words.at[i] : 1ULL << 63;
    return encoded;
  }

  __device__ __forceinline__ static bool has_arrived(std::uint64_t word) { return word != 0; }

  [[nodiscard]] __device__ __forceinline__ Number value() const {
    Number term;
    memcpy(static_cast<void *>(&term), at, sizeof term);
    return term;
  }
};

// One vector's slots in a RetirementTree. The first 16 bytes of all its slots lie together, and
// then the second 16, so that a warp's loads coalesce.
template <class Encoded>
class PartialSlots {
 public:
  // Each slot of the tree is `each` slots here, for a block that posts several partial results.
  __device__ __forceinline__ PartialSlots(const RetirementTree &tree, unsigned vector,
                                          unsigned each = 1)
      : length_(tree.slots * each),
        words_(tree.partials + std::size_t{vector} * length_ * Encoded::count) {}

  // `length` slots that are no part of a tree.
  __device__ __forceinline__ PartialSlots(std::uint64_t *words, unsigned length)
      : length_(length), words_(words) {}

  __device__ __forceinline__ void post(unsigned slot, const Encoded &encoded) const {
#pragma unroll Encoded::unrolled
    for (int i = 0; i < Encoded::count; i += run) store_relaxed<run>(word(slot, i), encoded.at + i);
  }

  // What a slot holds now, if it is `wanted`.
  [[nodiscard]] __device__ __forceinline__ Encoded peek(unsigned slot, bool wanted) const {
    Encoded encoded;
#pragma unroll Encoded::unrolled
    for (int i = 0; i < Encoded::count; i += run)
      load_relaxed<run>(encoded.at + i, word(slot, i), wanted);
    return encoded;
  }

  __device__ __forceinline__ static bool is_whole(const Encoded &encoded) {
    bool whole = true;
#pragma unroll Encoded::unrolled
    for (const std::uint64_t word : encoded.at) whole &= Encoded::has_arrived(word);
    return whole;
  }

  // For a whole warp. Each thread waits for every `step`-th slot from `first` to `end`, empties it,
  // and calls take(value) in order. The warp loops as one: threads that left a wait apart would
  // stay apart, and their shuffles would cost 1 us more.
  template <class Take>
  __device__ __forceinline__ void collect(unsigned first, unsigned end, unsigned step,
                                          const Take &take) const {
#pragma unroll 1
    for (; __any_sync(~0U, first < end); first += Encoded::batch * step) {
      Encoded loaded[Encoded::batch];
      PollLimit limit;
#pragma unroll 1
      for (bool whole = false; !__all_sync(~0U, whole); limit.count_poll()) {
#pragma unroll
        for (unsigned i = 0; i < Encoded::batch; ++i)
          loaded[i] = peek(first + i * step, first + i * step < end);
        keep_loads_above();
        whole = true;
#pragma unroll
        for (unsigned i = 0; i < Encoded::batch; ++i)
          whole &= first + i * step >= end || is_whole(loaded[i]);
      }
#pragma unroll
      for (unsigned i = 0; i < Encoded::batch; ++i) {
        if (first + i * step >= end) break;
        post(first + i * step, Encoded{});
        take(loaded[i].value());
      }
    }
  }

 private:
  static constexpr int run = Encoded::count % 2 == 0 ? 2 : 1;  // the words of one access

  [[nodiscard]] __device__ __forceinline__ std::uint64_t *word(unsigned slot, int i) const {
    return words_ + (slot * run + i * length_);
  }

  unsigned length_;
  std::uint64_t *words_;
};

}  // namespace mvr::cuda
