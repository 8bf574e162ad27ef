// Launches the kernel that makes all the passes of a functor.
#pragma once

#include <backends/cuda/runtime/workspace.hpp>

namespace mvr::cuda {

// False, with nothing done, if the functor has no fused kernel or the call does not suit it.
bool run_fused(Workspace &workspace, const detail::Functor &functor, const detail::Call &call);

}  // namespace mvr::cuda
