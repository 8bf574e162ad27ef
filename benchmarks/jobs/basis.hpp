// What an eigensolver does to its basis.
#pragma once

#include <vector>

#include "harness/line.hpp"
#include "harness/pool.hpp"

namespace bench {

// The rotation of m vectors into k in place, and two passes of Gram-Schmidt against k.
std::vector<Line> time_basis(Pool &pool, char variant, std::int64_t n, std::int64_t m,
                             std::int64_t k);

}  // namespace bench
