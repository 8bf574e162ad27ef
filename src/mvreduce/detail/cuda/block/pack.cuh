// A run of elements that a thread loads and stores in the widest words that its alignment allows.
#pragma once

#include <mvreduce/detail/abi/cuda.hpp>
#include <mvreduce/detail/cuda/arch/memory.cuh>

namespace mvr::cuda {

// A vectorised pack is contiguous. The elements of any other are `inc` bytes apart, and aligned
// only as T's parts are.
template <class T, int Width, bool Vectorised>
struct Pack {
  static constexpr int size = sizeof(T);
  static constexpr int bytes = Width * size;
  static constexpr int word = Vectorised ? (bytes | 16) & -(bytes | 16) : alignof(T);

  static constexpr int lanes = tuning::kernel::lanes_of_site;
  static constexpr bool can_load_together = Vectorised && bytes % (16 * lanes) == 0;

  T elements[Width];

  template <Load How>
  __device__ __forceinline__ void load(const char *from, std::int64_t inc, bool wanted) {
#pragma unroll
    for (int at = 0; at < bytes; at += word) {
      load_word<word, How>(reinterpret_cast<char *>(elements) + at, from + offset(at, inc), wanted);
    }
  }

  // For a whole warp, and a long pack. Neighbouring lanes load each of their packs together, and
  // then swap words. Loading alone, a lane would take half of a 32-byte sector at a time.
  template <Load How>
  __device__ __forceinline__ void load_together(const char *from) {
    constexpr int words = bytes / 16;
    const unsigned own = threadIdx.x % lanes;
    uint4 loaded[words / lanes][lanes];
#pragma unroll
    for (int lane = 0; lane < lanes; ++lane) {
      const auto pack = __shfl_sync(~0U, reinterpret_cast<std::uintptr_t>(from), lane, lanes);
#pragma unroll
      for (int i = 0; i < words / lanes; ++i) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr, bugprone-implicit-widening-*)
        const char *word = reinterpret_cast<const char *>(pack) + 16 * (i * lanes + own);
        load_word<16, How>(&loaded[i][lane], word, true);
      }
    }
    memcpy(elements, loaded, bytes);
  }

  // Completes load_together(), by transposing each square of the lanes' words.
  __device__ __forceinline__ void swap_words() {
    uint4 words[bytes / 16];
    memcpy(words, elements, bytes);
#pragma unroll
    for (int distance = 1; distance < lanes; distance *= 2) {
      const bool is_upper = (threadIdx.x & distance) != 0;
#pragma unroll
      for (int i = 0; i < bytes / 16; ++i) {
        if ((i & distance) != 0) continue;
        const uint4 sent = is_upper ? words[i] : words[i + distance];
        const uint4 got{
            __shfl_xor_sync(~0U, sent.x, distance), __shfl_xor_sync(~0U, sent.y, distance),
            __shfl_xor_sync(~0U, sent.z, distance), __shfl_xor_sync(~0U, sent.w, distance)};
        words[i] = is_upper ? got : words[i];
        words[i + distance] = is_upper ? words[i + distance] : got;
      }
    }
    memcpy(elements, words, bytes);
  }

  __device__ __forceinline__ void store(char *to, std::int64_t inc) const {
#pragma unroll
    for (int at = 0; at < bytes; at += word) {
      store_word<word>(to + offset(at, inc), reinterpret_cast<const char *>(elements) + at);
    }
  }

 private:
  __device__ __forceinline__ static std::int64_t offset(int at, std::int64_t inc) {
    return Vectorised ? at : at / size * inc + at % size;
  }
};

}  // namespace mvr::cuda
