// Copies from global to shared memory that go on while the thread does other work.
#pragma once

#include <mvreduce/portability.hpp>

namespace mvr::cuda {

// Writes zeros if the source is not `wanted`. Before sm_80 the copy has ended when this returns.
template <int Bytes>
__device__ __forceinline__ void start_copy(void *to, const void *from, bool wanted) {
#if __CUDA_ARCH__ >= 800
  const auto shared = static_cast<unsigned>(__cvta_generic_to_shared(to));
  if constexpr (Bytes == 16) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(shared), "l"(from),
                 "r"(wanted ? 16 : 0)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], %2, %3;" ::"r"(shared), "l"(from),
                 "n"(Bytes), "r"(wanted ? Bytes : 0)
                 : "memory");
  }
#else
  using Word = std::conditional_t<Bytes == 16, uint4, uint2>;
  *static_cast<Word *>(to) = wanted ? *static_cast<const Word *>(from) : Word{};
#endif
}

// Makes one batch of the copies that the thread has started since the last.
__device__ __forceinline__ void end_batch_of_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// Waits for all the thread's batches but the latest `Pending`.
template <int Pending>
__device__ __forceinline__ void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

}  // namespace mvr::cuda
