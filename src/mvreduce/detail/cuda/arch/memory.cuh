// Loads and stores of runs of elements, each in the widest words that the run's alignment allows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace mvr::cuda {

enum class Load {
  plain,       // what is not wanted is left undefined
  whole_line,  // the same, and L2 is asked for all of the line
  or_keep,     // what is not wanted keeps its value, and L2 is asked for two lines
};

// With the condition outside the PTX, the compiler loads into a spare register and copies, and so
// waits for each load before it issues the next.
// NOLINTBEGIN(bugprone-branch-clone, bugprone-macro-parentheses): the PTX differs, and `use` is a
// constraint
#define MVR_LOAD_IF(wanted, load) \
  "{ .reg .pred p; setp.ne.b32 p, " wanted ", 0; @p ld.global" load "; }"
#define MVR_LOAD_WORD(use, hint)                                                                \
  if constexpr (Bytes == 16) {                                                                  \
    asm volatile(MVR_LOAD_IF("%5", hint ".v4.b32 {%0, %1, %2, %3}, [%4]")                       \
                 : use(w[0]), use(w[1]), use(w[2]), use(w[3])                                   \
                 : "l"(from), "r"(int{wanted}));                                                \
  } else if constexpr (Bytes == 8) {                                                            \
    asm volatile(MVR_LOAD_IF("%3", ".v2.b32 {%0, %1}, [%2]")                                    \
                 : use(w[0]), use(w[1])                                                         \
                 : "l"(from), "r"(int{wanted}));                                                \
  } else {                                                                                      \
    asm volatile(MVR_LOAD_IF("%2", ".b32 %0, [%1]") : use(w[0]) : "l"(from), "r"(int{wanted})); \
  }

template <int Bytes, Load How>
__device__ __forceinline__ void load_word(void *to, const char *from, bool wanted) {
  std::uint32_t w[4];
  if constexpr (How == Load::or_keep) {
    memcpy(w, to, Bytes);
#if __CUDA_ARCH__ >= 800
    MVR_LOAD_WORD("+r", ".L2::256B")
#else
    MVR_LOAD_WORD("+r", "")
#endif
  } else if constexpr (How == Load::whole_line) {
    MVR_LOAD_WORD("=r", ".L2::128B")
  } else {
    MVR_LOAD_WORD("=r", "")
  }
  memcpy(to, w, Bytes);
}

#undef MVR_LOAD_WORD
#undef MVR_LOAD_IF
// NOLINTEND(bugprone-branch-clone, bugprone-macro-parentheses)

template <int Bytes>
__device__ __forceinline__ void store_word(char *to, const void *from) {
  std::uint32_t w[4];
  memcpy(w, from, Bytes);
  if constexpr (Bytes == 16) {
    asm volatile("st.global.v4.b32 [%4], {%0, %1, %2, %3};" ::"r"(w[0]), "r"(w[1]), "r"(w[2]),
                 "r"(w[3]), "l"(to));
  } else if constexpr (Bytes == 8) {
    asm volatile("st.global.v2.b32 [%2], {%0, %1};" ::"r"(w[0]), "r"(w[1]), "l"(to));
  } else {
    asm volatile("st.global.b32 [%1], %0;" ::"r"(w[0]), "l"(to));
  }
}

// A branch that is never taken. Without one the assembler saves registers by mixing arithmetic
// among a run of loads, and the thread then waits for memory several times instead of once.
__device__ __forceinline__ void keep_loads_above() {
  unsigned depth = 0;
  asm volatile("mov.u32 %0, %%ntid.z;" : "=r"(depth));
  if (depth == 2) __trap();
}

__device__ __forceinline__ void prefetch_to_l2(const char *address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// A wide pack is contiguous. A narrow one is `inc` bytes apart, and aligned only as T's parts are.
template <class T, int Width, bool Wide>
struct Pack {
  static constexpr int size = sizeof(T);
  static constexpr int bytes = Width * size;
  static constexpr int word = !Wide ? alignof(T) : bytes % 16 == 0 ? 16 : bytes % 8 == 0 ? 8 : 4;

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
    return Wide ? at : at / size * inc + at % size;
  }
};

}  // namespace mvr::cuda
