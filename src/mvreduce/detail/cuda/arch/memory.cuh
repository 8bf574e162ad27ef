// Predicated loads, stores and prefetches of global memory.
#pragma once

#include <mvreduce/portability.hpp>

namespace mvr::cuda {

enum class Load {
  plain,       // a word that is not wanted is left undefined
  whole_line,  // the same, and L2 is asked for the whole cache line
  once,        // the same, and L1 does not keep it
  streaming,   // as `plain`, and it is the first to leave the caches
  or_keep,     // a word that is not wanted keeps its value, and L2 is asked for two lines
};

// With the condition outside the PTX, the compiler loads into a spare register and copies, and so
// waits for each load before it issues the next.
// NOLINTBEGIN(bugprone-branch-clone, bugprone-macro-parentheses): the PTX differs, and `use` is a
// constraint
#define MVR_LOAD_IF(wanted, load) "{ .reg .pred p; setp.ne.b32 p, " wanted ", 0; @p ld" load "; }"
#define MVR_LOAD_WORD(use, hint)                                                    \
  if constexpr (Bytes == 16) {                                                      \
    asm volatile(MVR_LOAD_IF("%5", ".global" hint ".v4.b32 {%0, %1, %2, %3}, [%4]") \
                 : use(w[0]), use(w[1]), use(w[2]), use(w[3])                       \
                 : "l"(from), "r"(int{wanted}));                                    \
  } else if constexpr (Bytes == 8) {                                                \
    asm volatile(MVR_LOAD_IF("%3", ".global.v2.b32 {%0, %1}, [%2]")                 \
                 : use(w[0]), use(w[1])                                             \
                 : "l"(from), "r"(int{wanted}));                                    \
  } else if constexpr (Bytes == 2) {                                                \
    asm volatile(MVR_LOAD_IF("%2", ".global.u16 %0, [%1]")                          \
                 : use(w[0])                                                        \
                 : "l"(from), "r"(int{wanted}));                                    \
  } else {                                                                          \
    asm volatile(MVR_LOAD_IF("%2", ".global.b32 %0, [%1]")                          \
                 : use(w[0])                                                        \
                 : "l"(from), "r"(int{wanted}));                                    \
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
  } else if constexpr (How == Load::streaming) {
    MVR_LOAD_WORD("=r", ".cs")
  } else if constexpr (How == Load::once) {
#if __CUDA_ARCH__ >= 750
    MVR_LOAD_WORD("=r", ".L1::no_allocate.L2::128B")
#else
    MVR_LOAD_WORD("=r", "")
#endif
  } else if constexpr (How == Load::whole_line) {
#if __CUDA_ARCH__ >= 750
    MVR_LOAD_WORD("=r", ".L2::128B")
#else
    MVR_LOAD_WORD("=r", "")
#endif
  } else {
    MVR_LOAD_WORD("=r", "")
  }
  memcpy(to, w, Bytes);
}

#undef MVR_LOAD_WORD
// NOLINTEND(bugprone-branch-clone, bugprone-macro-parentheses)

template <int Bytes>
__device__ __forceinline__ void store_word(char *to, const void *from) {
  std::uint32_t w[4] = {};
  memcpy(w, from, Bytes);
  if constexpr (Bytes == 16) {
    asm volatile("st.global.v4.b32 [%4], {%0, %1, %2, %3};" ::"r"(w[0]), "r"(w[1]), "r"(w[2]),
                 "r"(w[3]), "l"(to));
  } else if constexpr (Bytes == 8) {
    asm volatile("st.global.v2.b32 [%2], {%0, %1};" ::"r"(w[0]), "r"(w[1]), "l"(to));
  } else if constexpr (Bytes == 2) {  // NOLINT(bugprone-branch-clone): the instructions differ
    asm volatile("st.global.u16 [%1], %0;" ::"r"(w[0]), "l"(to));
  } else {
    asm volatile("st.global.b32 [%1], %0;" ::"r"(w[0]), "l"(to));
  }
}

__device__ __forceinline__ void prefetch_to_l2(const char *address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// Relaxed atomic accesses at device scope, to one word or to two neighbours. Each word is atomic by
// itself. libcu++ would take an instruction for each, and put the condition outside the PTX.
template <int Count>
__device__ __forceinline__ void store_relaxed(std::uint64_t *to, const std::uint64_t *words) {
  if constexpr (Count == 1) {
    asm volatile("st.relaxed.gpu.global.b64 [%0], %1;" ::"l"(to), "l"(words[0]));
  } else {
    asm volatile("st.relaxed.gpu.global.v2.b64 [%0], {%1, %2};" ::"l"(to), "l"(words[0]),
                 "l"(words[1]));
  }
}

template <int Count>
__device__ __forceinline__ void load_relaxed(std::uint64_t *words, const std::uint64_t *from,
                                             bool wanted) {
  if constexpr (Count == 1) {
    asm volatile(MVR_LOAD_IF("%2", ".relaxed.gpu.global.b64 %0, [%1]")
                 : "=l"(words[0])
                 : "l"(from), "r"(int{wanted}));
  } else {
    asm volatile(MVR_LOAD_IF("%3", ".relaxed.gpu.global.v2.b64 {%0, %1}, [%2]")
                 : "=l"(words[0]), "=l"(words[1])
                 : "l"(from), "r"(int{wanted}));
  }
}

#undef MVR_LOAD_IF

}  // namespace mvr::cuda
