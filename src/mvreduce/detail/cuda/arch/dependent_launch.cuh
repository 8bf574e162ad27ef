// Programmatic dependent launch, by which a kernel starts while the one before it is still ending.
#pragma once

namespace mvr::cuda {

// Until this returns a kernel may not touch memory, though it may prefetch, since L2 is coherent.
__device__ __forceinline__ void wait_for_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Waits, and then lets the next kernel start and run as far as its own wait. In the other order,
// the next kernel could start before the previous one has ended, which a user's does not expect.
__device__ __forceinline__ void wait_then_let_next_kernel_start() {
  wait_for_earlier_kernels();
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

}  // namespace mvr::cuda
