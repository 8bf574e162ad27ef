#pragma once

#include <vector>

#include "harness/line.hpp"
#include "harness/machine.hpp"

namespace bench {

// The demo's whole CG solve on a seeded lattice of side^4 sites, beside the same on cuBLAS calls,
// and then its mixed solve in each kind of sloppy storage, beside the first.
std::vector<Line> time_solves(int side, const Limits &limits);

}  // namespace bench
