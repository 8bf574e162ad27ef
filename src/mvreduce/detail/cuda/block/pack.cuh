// A run of elements that a thread loads and stores in the widest words that its alignment allows.
#pragma once

#include <mvreduce/detail/cuda/arch/memory.cuh>

namespace mvr::cuda {

// A vectorised pack is contiguous. The elements of any other are `inc` bytes apart, and aligned
// only as T's parts are.
template <class T, int Width, bool Vectorised>
struct Pack {
  static constexpr int size = sizeof(T);
  static constexpr int bytes = Width * size;
  static constexpr int word = !Vectorised       ? alignof(T)
                              : bytes % 16 == 0 ? 16
                              : bytes % 8 == 0  ? 8
                                                : 4;

  T elements[Width];

  template <Load How>
  __device__ __forceinline__ void load(const char *from, std::int64_t inc, bool wanted) {
#pragma unroll
    for (int at = 0; at < bytes; at += word) {
      load_word<word, How>(reinterpret_cast<char *>(elements) + at, from + offset(at, inc), wanted);
    }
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
