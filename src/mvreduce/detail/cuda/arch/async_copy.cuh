// Copies from global to shared memory that go on while the thread does other work.
#pragma once

#include <mvreduce/portability.hpp>

namespace mvr::cuda {

template <int Bytes>
struct alignas(Bytes) CopiedWord {
  std::uint16_t halves[Bytes / 2];
};

// Copies a word, or writes zeros if it is not `wanted`. Before sm_80, and for a word of two bytes,
// the copy has ended when this returns. cp.async could also copy a part of a word, but
// compute-sanitizer reports that as a read of the whole.
template <int Word>
__device__ __forceinline__ void start_copy(void *to, const void *from, bool wanted) {
#if __CUDA_ARCH__ >= 800
  constexpr bool is_asynchronous = Word > 2;
#else
  constexpr bool is_asynchronous = false;
#endif
  [[maybe_unused]] const auto shared = static_cast<unsigned>(__cvta_generic_to_shared(to));
  [[maybe_unused]] const int bytes = wanted ? Word : 0;
  if constexpr (is_asynchronous && Word == 16) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(shared), "l"(from),
                 "r"(bytes)
                 : "memory");
  } else if constexpr (is_asynchronous) {
    asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], %2, %3;" ::"r"(shared), "l"(from),
                 "n"(Word), "r"(bytes)
                 : "memory");
  } else {
    const auto *source = static_cast<const CopiedWord<Word> *>(from);
    *static_cast<CopiedWord<Word> *>(to) = wanted ? *source : CopiedWord<Word>{};
  }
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
