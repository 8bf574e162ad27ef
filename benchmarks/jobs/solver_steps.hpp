// The steps of CG and of multi-shift CG, on data that keeps them from converging. Each is first
// checked against the separate calls that it replaces. The variants are s, d, c, z and qh.
#pragma once

#include <string>
#include <vector>

#include "harness/line.hpp"
#include "harness/pool.hpp"

namespace bench {

// The fields of `shape` that these jobs need fit in the pool.
bool solver_steps_fit(Pool &pool, const std::string &variant, Shape shape);

// cg_step beside redot, cg_update and xpay. Iterations are replayed from a graph with a stand-in
// operator between them, whose own time is subtracted.
Line time_cg_iteration(Pool &pool, const std::string &variant, Shape shape);

// cg_step and multishift_update, with `live` vectors spread over a batch whose others have
// converged. The floor is that of the live ones.
std::vector<Line> time_live_vectors(Pool &pool, const std::string &variant, Shape shape,
                                    std::int64_t live);

}  // namespace bench
