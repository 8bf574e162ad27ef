// What the kernels of the block forms have in common.
#pragma once

#include <mvreduce/detail/cuda/arch/matrix.cuh>
#include <mvreduce/detail/cuda/kernel/batch.cuh>
#include <mvreduce/detail/cuda/kernel/resolve.cuh>

namespace mvr::cuda {

// How the kernels read vectors of T.
template <class T, bool Vectorised>
struct Packing {
  static constexpr int width = Vectorised ? 16 / sizeof(T) : 1;
  using Number = decltype(math::widened(T{}));
  using Elements = Pack<T, width, Vectorised>;

  // Zeros unless `wanted`, since every lane takes part in the product.
  __device__ __forceinline__ static Elements load(const char *first, std::int64_t inc,
                                                  std::int64_t pack, bool wanted) {
    Elements elements{};
    elements.template load<Load::or_keep>(first + pack * width * inc, inc, wanted);
    return elements;
  }
};

}  // namespace mvr::cuda
