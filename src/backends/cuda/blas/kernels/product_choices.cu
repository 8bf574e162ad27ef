// Instantiates the kernels that end in sums, and chooses among them.
#include <backends/cuda/blas/kernels/choices.hpp>
#include <mvreduce/detail/numeric/reducers.hpp>

#ifdef __CUDACC__
#include <backends/cuda/blas/kernels/binned_products.cuh>
#include <backends/cuda/blas/kernels/direct_products.cuh>
#include <backends/cuda/blas/kernels/gram_schmidt.cuh>
#include <backends/cuda/blas/kernels/merge_partials.cuh>
#include <backends/cuda/blas/kernels/staged_products.cuh>
#include <mvreduce/detail/cuda/kernel/resolve.cuh>
#endif

namespace mvr::cuda {
namespace {

template <class T, bool Vectorised, class Shape>
DirectKernel shaped() {
  return {MVR_KERNEL_TEMPLATE(direct_products, T, Vectorised, Shape), 8 * Shape::down,
          8 * Shape::across, block_warps * Shape::warp_packs * pack_width<T, Vectorised>,
          block_threads};
}

template <class T, bool Vectorised>
DirectKernel choose(std::int64_t m, std::int64_t k, bool upper) {
  using namespace tuning::blocks;
  if (m <= 4) return shaped<T, Vectorised, TileShape<1, 1, depth_of_8, true>>();
  if (m <= 8) return shaped<T, Vectorised, TileShape<1, 1, depth_of_8>>();
  if (k <= 8) return shaped<T, Vectorised, TileShape<2, 1, depth_of_16_by_8>>();
  if (m <= 16) return shaped<T, Vectorised, TileShape<2, 2, depth_of_more>>();
  if constexpr (Vectorised) {
    if (upper && m <= 24) return shaped<T, true, TileShape<3, 3, depth_of_upper_24, false, true>>();
    if (upper) return shaped<T, true, TileShape<4, 4, depth_of_upper, false, true>>();
  }
  return shaped<T, Vectorised, TileShape<4, 4, depth_of_more>>();
}

}  // namespace

KernelCode binned_products_kernel(mvr_storage x, mvr_storage y) {
  return with_elements(x, y, [](auto of_x, auto of_y) {
    using Sum = std::conditional_t<std::is_class_v<decltype(of_y)>,
                                   reducers::ComplexSum<reducers::BinnedSum>, reducers::BinnedSum>;
    return MVR_KERNEL_TEMPLATE(binned_products, decltype(of_x), decltype(of_y), Sum);
  });
}

DirectKernel direct_products_kernel(mvr_storage storage, bool vectorised, std::int64_t m,
                                    std::int64_t k, bool upper) {
  return with_element(storage, [&](auto zero) {
    return vectorised ? choose<decltype(zero), true>(m, k, upper)
                      : choose<decltype(zero), false>(m, k, upper);
  });
}

KernelCode gram_schmidt_kernel(mvr_storage x, mvr_storage y) {
  return with_elements(x, y, [](auto of_x, auto of_y) {
    return MVR_KERNEL_TEMPLATE(fused_gram_schmidt, decltype(of_x), decltype(of_y));
  });
}

KernelCode merge_kernel(Mode mode) {
  return mode == Mode::plain ? MVR_KERNEL_TEMPLATE(merge_partials, reducers::PlainSum)
                             : MVR_KERNEL_TEMPLATE(merge_partials, reducers::BinnedSum);
}

KernelCode staged_products_kernel(mvr_storage x, mvr_storage y) {
  return with_elements(x, y, [](auto of_x, auto of_y) {
    return MVR_KERNEL_TEMPLATE(staged_products, decltype(of_x), decltype(of_y));
  });
}

}  // namespace mvr::cuda
