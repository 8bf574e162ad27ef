// Large block products by cuBLAS, which keeps the matrix units busier than the staged kernels do.
// It is loaded by the first call that wants it, and need not be installed.
#pragma once

#include <backends/cuda/runtime/workspace.hpp>
#include <runtime/blocks/product.hpp>

namespace mvr::cuda {

// Whether cuBLAS is there, and X and Y are plain column-major matrices of doubles. For floats its
// arithmetic would be in float.
bool can_use_gemm(const detail::Product &call);

// The call's matrix must be in the device's memory. These give false, and have queued nothing, if
// cuBLAS has no kernel for the call.
bool products_by_gemm(Workspace &workspace, const detail::Product &call);
bool update_by_gemm(Workspace &workspace, const detail::Update &call);

}  // namespace mvr::cuda
