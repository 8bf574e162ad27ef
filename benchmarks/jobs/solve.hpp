#pragma once

#include "harness/line.hpp"
#include "harness/machine.hpp"

namespace bench {

// The demo's whole CG solve on a seeded lattice of side^4 sites, beside the same on cuBLAS calls.
Line time_cg_solve(int side, const Limits &limits);

}  // namespace bench
