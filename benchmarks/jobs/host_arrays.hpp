#pragma once

#include <vector>

#include "harness/line.hpp"
#include "harness/pool.hpp"

namespace bench {

// A sum of pinned and of pageable doubles, beside a cudaMemcpy of them and a sum on the device. The
// floor is the time of the copy from pinned memory.
std::vector<Line> time_host_arrays(Pool &pool, std::int64_t bytes);

}  // namespace bench
