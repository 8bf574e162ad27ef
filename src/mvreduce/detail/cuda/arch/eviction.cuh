// Loads and stores of 16 bytes that tell L2 whether their line will be wanted again.
#pragma once

#include <mvreduce/detail/cuda/arch/memory.cuh>

namespace mvr::cuda {

// `is_last_use` is the same in all the threads of a warp.
class EvictionPolicy {
 public:
  __device__ __forceinline__ explicit EvictionPolicy([[maybe_unused]] bool is_last_use) {
#if __CUDA_ARCH__ >= 800
    std::uint64_t first = 0, normal = 0;
    asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(first));
    asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(normal));
    policy_ = is_last_use ? first : normal;
#endif
  }

  __device__ __forceinline__ void load(void *to, const char *from, bool wanted) const {
#if __CUDA_ARCH__ >= 800
    std::uint32_t w[4];
    asm volatile(
        "{ .reg .pred p; setp.ne.b32 p, %5, 0;"
        " @p ld.global.L2::cache_hint.v4.b32 {%0, %1, %2, %3}, [%4], %6; }"
        : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])
        : "l"(from), "r"(int{wanted}), "l"(policy_));
    memcpy(to, w, sizeof w);
#else
    load_word<16, Load::plain>(to, from, wanted);
#endif
  }

  __device__ __forceinline__ void store(char *to, const void *from) const {
#if __CUDA_ARCH__ >= 800
    std::uint32_t w[4];
    memcpy(w, from, sizeof w);
    asm volatile("st.global.L2::cache_hint.v4.b32 [%4], {%0, %1, %2, %3}, %5;" ::"r"(w[0]),
                 "r"(w[1]), "r"(w[2]), "r"(w[3]), "l"(to), "l"(policy_));
#else
    store_word<16>(to, from);
#endif
  }

 private:
  std::uint64_t policy_ = 0;
};

}  // namespace mvr::cuda
