// Launches the kernels of a functor of sites, on fields that they can reach.
#pragma once

#include <backends/cuda/runtime/workspace.hpp>

namespace mvr::cuda {

void run_sites(Workspace &workspace, const detail::Functor &functor, const detail::Call &call);

// False if the functor has no kernel for its block form, or this call does not suit it.
bool run_site_pairs(Workspace &workspace, const detail::Functor &functor,
                    const detail::BlockCall &call);

}  // namespace mvr::cuda
