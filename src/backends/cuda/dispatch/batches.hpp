// Launches a functor's batched kernel, on vectors that it can reach.
#pragma once

#include <backends/cuda/runtime/workspace.hpp>

namespace mvr::cuda {

void run_batch(Workspace &workspace, const detail::Functor &functor, const detail::Call &call);

}  // namespace mvr::cuda
