// A batch of reductions in either of the ways that CUB offers.
#pragma once

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>

#include "harness/cuda_support.hpp"

namespace bench {

struct Times {
  int factor;

  __host__ __device__ int operator()(int i) const { return i * factor; }
};

struct Reducer {
  static constexpr std::size_t scratch_bytes = 1 << 20;

  Reducer(cudaStream_t stream, bool segmented) : stream(stream), segmented(segmented) {}

  static auto starts(int length) {
    return thrust::make_transform_iterator(thrust::counting_iterator<int>(0), Times{length});
  }

  // `count` runs of `length` terms, one after the other.
  template <class In, class Transform, class Combine, class Out, class T>
  void operator()(In in, Transform transform, Combine combine, Out out, T identity, int length,
                  int count) const {
    std::size_t bytes = scratch_bytes;
    if (segmented) {
      check(cub::DeviceSegmentedReduce::Reduce(
          scratch.get(), bytes, thrust::make_transform_iterator(in, transform), out, count,
          starts(length), starts(length) + 1, combine, identity, stream));
      return;
    }
    for (int v = 0; v < count; ++v) {
      check(cub::DeviceReduce::TransformReduce(scratch.get(), bytes, in + std::int64_t{v} * length,
                                               out + v, length, combine, transform, identity,
                                               stream));
    }
  }

  cudaStream_t stream;
  bool segmented;
  std::shared_ptr<char> scratch = device_memory(scratch_bytes);
};

}  // namespace bench
