// The block forms on the GPU.
#pragma once

#include <backends/cuda/runtime/workspace.hpp>

namespace mvr::cuda {

void all_pairs(Workspace &workspace, const detail::Functor &functor, const detail::BlockCall &call);
void block_axpy(Workspace &workspace, const detail::VectorInfo &info, const detail::BlockCall &call,
                bool in_order);

// A kernel of a block form. A block has a tile of this many x and y, and `elements` at a time.
struct MatrixKernel {
  Resolve resolve;
  int xs, ys, elements;
};

// block_axpy on up to this many y uses no matrix units. Its blocks are small, so that short vectors
// still reach every multiprocessor.
inline constexpr int most_few_columns = 4, few_threads = 128;

MatrixKernel inner_products_kernel(const detail::VectorInfo &info, bool wide, std::int64_t m,
                                   std::int64_t k);
MatrixKernel block_axpy_kernel(const detail::VectorInfo &info, bool wide, std::int64_t m,
                               std::int64_t k);

MatrixKernel ordered_block_axpy_kernel(const detail::VectorInfo &info);

}  // namespace mvr::cuda
