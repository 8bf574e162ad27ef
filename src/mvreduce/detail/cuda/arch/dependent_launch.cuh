// Programmatic dependent launch, by which a kernel starts while the one before it is still ending.
#pragma once

namespace mvr::cuda {

// The next kernel in the stream may start, and run as far as its own wait.
__device__ __forceinline__ void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// Until this returns a kernel may not touch memory, though it may prefetch, since L2 is coherent.
__device__ __forceinline__ void wait_for_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

}  // namespace mvr::cuda
