// The kernels that bring a table from the host into the scratch memory.
#pragma once

#include <mvreduce/detail/abi/cuda.hpp>
#include <mvreduce/detail/cuda/arch/dependent_launch.cuh>

namespace mvr::cuda {

template <int Size>
__global__ void unpack(const __grid_constant__ Operands<std::uint64_t, Size> chunk, int count,
                       std::uint64_t *to) {
  wait_for_earlier_kernels();  // which may still be reading the last upload
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (static_cast<int>(i) < count) to[i] = chunk.at[i];
}

// `from` is in pinned host memory.
static __global__ void fetch(const ulonglong2 *from, int pairs, ulonglong2 *to) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (static_cast<int>(i) >= pairs) return;
  const ulonglong2 pair = from[i];
  wait_for_earlier_kernels();
  to[i] = pair;
}

}  // namespace mvr::cuda
