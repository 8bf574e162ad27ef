// Which vector of the batch a thread works on.
#pragma once

#include <mvreduce/detail/abi/cuda.hpp>
#include <mvreduce/detail/cuda/grid/tree_node.cuh>

namespace mvr::cuda {

// blockIdx.y selects a group of vectors, and blockIdx.z carries it past the grid's limit in y.
__device__ __forceinline__ BlockIndex block_index() {
  return {blockIdx.z * gridDim.y + blockIdx.y, blockIdx.x, gridDim.x};
}

// Blocks start in the order of blockIdx.x, so to go across the batch first, x and y change places.
__device__ __forceinline__ BlockIndex block_index(const Launch &launch) {
  return launch.groups_first ? BlockIndex{blockIdx.x, blockIdx.y, gridDim.y} : block_index();
}

struct ThreadMap {
  unsigned vector_in_block;
  unsigned rank;  // among the block's threads that share the vector
  std::int64_t vector;
  bool active;

  // Neighbouring threads share a vector. Accumulators are always merged in this arrangement.
  __device__ __forceinline__ static ThreadMap by_vector(const Launch &launch) {
    return at(launch, threadIdx.x >> launch.threads_log2,
              threadIdx.x & ((1U << launch.threads_log2) - 1));
  }

  // Neighbouring threads read neighbouring addresses.
  __device__ __forceinline__ static ThreadMap by_address(const Launch &launch) {
    if (!launch.interleaved) return by_vector(launch);
    return at(launch, threadIdx.x % launch.vectors_per_block,
              threadIdx.x / launch.vectors_per_block);
  }

  // The same thread, with no elements to work on unless `has_work`.
  [[nodiscard]] __device__ __forceinline__ ThreadMap working_if(bool has_work) const {
    return {vector_in_block, rank, vector, active && has_work};
  }

 private:
  // An idle thread gets a real vector too, so that it can form addresses and load coefficients.
  __device__ __forceinline__ static ThreadMap at(const Launch &launch, unsigned vector_in_block,
                                                 unsigned rank) {
    const std::int64_t vector =
        std::int64_t{block_index(launch).group} * launch.vectors_per_block + vector_in_block;
    const bool active = vector_in_block < launch.vectors_per_block &&
                        (rank >> launch.threads_log2) == 0 && vector < launch.count;
    return {vector_in_block, rank, active ? vector : 0, active};
  }
};

}  // namespace mvr::cuda
