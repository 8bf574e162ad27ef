// Lays a scan out on the GPU.
#pragma once

#include <backends/cuda/runtime/workspace.hpp>

namespace mvr::cuda {

void scan(Workspace &workspace, const detail::Scan &scan, const detail::ScanCall &call);

}  // namespace mvr::cuda
