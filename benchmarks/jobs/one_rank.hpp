// What a communicator adds to a reduction, with a single rank, which has nothing to send.
#pragma once

#include <vector>

#include "harness/line.hpp"
#include "harness/pool.hpp"

namespace bench {

// dotc_z with NCCL, beside MPI and no communicator: called directly, and replayed from a graph.
std::vector<Line> time_one_rank(Pool &pool, Shape shape);

}  // namespace bench
