// Calls far from the usual ones, where a design for those most easily falls off the floor.
#pragma once

#include "harness/pool.hpp"
#include "harness/report.hpp"

namespace bench {

void time_cliffs(Pool &pool, Table &table);

}  // namespace bench
