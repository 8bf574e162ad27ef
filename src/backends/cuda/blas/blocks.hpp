// The block forms on the GPU.
#pragma once

#include <backends/cuda/runtime/workspace.hpp>
#include <runtime/blocks/product.hpp>

namespace mvr::cuda {

void all_pairs(Workspace &workspace, const detail::Functor &functor, const detail::BlockCall &call);
void inner_products(Workspace &workspace, const detail::Product &call, detail::Summing summing);
void update(Workspace &workspace, const detail::Update &call, bool in_order);
void gram_schmidt(Workspace &workspace, const detail::Update &step, const detail::Matrix &sums,
                  detail::Summing summing);

}  // namespace mvr::cuda
