// The block forms on the GPU.
#pragma once

#include <backends/cuda/runtime/workspace.hpp>

namespace mvr::cuda {

void all_pairs(Workspace &workspace, const detail::Functor &functor, const detail::BlockCall &call);
void block_axpy(Workspace &workspace, const detail::VectorInfo &info, const detail::BlockCall &call,
                bool in_order);

// A kernel of a block form. A block has a tile of this many x and y, and `elements` at a time.
struct MatrixKernel {
  KernelCode code;
  int xs, ys, elements;
};

using tuning::blocks::few_columns, tuning::blocks::few_threads;

MatrixKernel inner_products_kernel(const detail::VectorInfo &info, bool vectorised, std::int64_t m,
                                   std::int64_t k);
MatrixKernel block_axpy_kernel(const detail::VectorInfo &info, bool vectorised, std::int64_t m,
                               std::int64_t k);

MatrixKernel ordered_block_axpy_kernel(const detail::VectorInfo &info);

}  // namespace mvr::cuda
