// Which vector a thread works on, and how a kernel overlaps with its neighbours in the stream.
#pragma once

#include <mvreduce/detail/abi/cuda.hpp>

#include <cstdint>

namespace mvr::cuda {

// blockIdx.y selects a group of vectors, and blockIdx.z carries it past the grid's y limit.
__device__ __forceinline__ unsigned group_index() { return blockIdx.z * gridDim.y + blockIdx.y; }

struct Place {
  unsigned slot;  // of the vector, among those of the block
  unsigned lane;  // of the thread, among those of the vector
  std::int64_t vector;
  bool active;

  // Neighbouring threads share a vector. Reductions always use this arrangement.
  __device__ __forceinline__ static Place by_lane(const Launch &launch) {
    return at(launch, threadIdx.x >> launch.lanes_log2,
              threadIdx.x & ((1U << launch.lanes_log2) - 1));
  }

  // Neighbouring threads read neighbouring addresses.
  __device__ __forceinline__ static Place by_address(const Launch &launch) {
    if (!launch.interleaved) return by_lane(launch);
    return at(launch, threadIdx.x % launch.vectors_per_block,
              threadIdx.x / launch.vectors_per_block);
  }

 private:
  // An idle thread gets a real vector too, so that it can form addresses and load coefficients.
  __device__ __forceinline__ static Place at(const Launch &launch, unsigned slot, unsigned lane) {
    const std::int64_t vector = std::int64_t{group_index()} * launch.vectors_per_block + slot;
    const bool active = slot < launch.vectors_per_block && (lane >> launch.lanes_log2) == 0 &&
                        vector < launch.count;
    return {slot, lane, active ? vector : 0, active};
  }
};

// Programmatic dependent launch: the next kernel may start early, and waits where this one does.
__device__ __forceinline__ void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

// Until this returns a kernel may not touch memory, though it may prefetch: L2 is coherent.
__device__ __forceinline__ void wait_for_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
}

}  // namespace mvr::cuda
