// Correlators by time slice in double precision, site after site and even-odd in QUDA's order.
#pragma once

#include <vector>

#include "harness/line.hpp"
#include "harness/pool.hpp"

namespace bench {

// On side^3 x times sites: the 16 spin channels at rest and at 33 momenta, and a 32 x 32 meson
// field at 7. The floor of the last is the greater of its bytes and its arithmetic at cuBLAS's
// rate.
std::vector<Line> time_measurements(Pool &pool, std::int64_t side, std::int64_t times);

}  // namespace bench
