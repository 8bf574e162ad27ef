// Which kernel takes a block product of these storages and this size.
#pragma once

#include <mvreduce/blocks.h>
#include <backends/cuda/blas/kernels/launches.hpp>

namespace mvr::cuda {

// A block of a direct kernel has a tile of this many x and y, and `elements` at a time.
struct DirectKernel {
  KernelCode code;
  int xs, ys, elements, threads;
  bool stays =
      false;  // a block of an update has staged its part of A, and goes on to other elements
};

// k is at most m, and at most 8 unless m is at most 32. With `upper`, X is Y.
DirectKernel direct_products_kernel(mvr_storage storage, bool vectorised, std::int64_t m,
                                    std::int64_t k, bool upper);

DirectKernel direct_update_kernel(mvr_storage storage, bool vectorised, std::int64_t m,
                                  std::int64_t k);
DirectKernel ordered_update_kernel(mvr_storage x, mvr_storage y, std::int64_t k);
// Copies each x to the y of the same number.
DirectKernel copy_kernel(mvr_storage storage);

KernelCode staged_products_kernel(mvr_storage x, mvr_storage y);
KernelCode binned_products_kernel(mvr_storage x, mvr_storage y);
KernelCode staged_update_kernel(mvr_storage x, mvr_storage y);
KernelCode gram_schmidt_kernel(mvr_storage x, mvr_storage y);
KernelCode merge_kernel(Mode mode);

// Calls body(T{}) with the type of the elements, which have 32 or 64 bits in each part.
template <class Body>
auto with_element(mvr_storage storage, const Body &body) {
  if (storage == MVR_STORAGE_S) return body(float{});
  if (storage == MVR_STORAGE_D) return body(double{});
  return storage == MVR_STORAGE_C ? body(math::C{}) : body(math::Z{});
}

// Calls body(X{}, Y{}) for one of the pairs that the runtime lets pass.
template <class Body>
auto with_elements(mvr_storage x, mvr_storage y, const Body &body) {
  if (x == y) return with_element(x, [&](auto zero) { return body(zero, zero); });
  if (x == MVR_STORAGE_S) return body(float{}, double{});
  if (x == MVR_STORAGE_C) return body(math::C{}, math::Z{});
  if (x == MVR_STORAGE_CH)
    return y == MVR_STORAGE_C ? body(mvr_ch{}, math::C{}) : body(mvr_ch{}, math::Z{});
  const auto against_y = [&](auto of_x) {
    return y == MVR_STORAGE_S ? body(of_x, float{}) : body(of_x, double{});
  };
  return x == MVR_STORAGE_H ? against_y(mvr_h{}) : against_y(mvr_bf{});
}

}  // namespace mvr::cuda
