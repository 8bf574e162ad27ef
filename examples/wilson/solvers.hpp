// Krylov solvers of M x = b. All their vector algebra is the library's, and their coefficients stay
// in the machine's memory, so the host only looks in between batches of iterations.
#pragma once

#include <functional>

#include "problem.hpp"

namespace wilson {

constexpr double tolerance = 1e-12;
constexpr int iterations_between_checks = 10;

// Told after each batch of iterations how far the slowest source is. It throws to give up.
using Monitor = std::function<void(int iterations, double relative_residual)>;

// The largest of sqrt(rr / bb), or NaN.
double worst_ratio(const std::vector<double> &rr, const std::vector<double> &bb);

// Conjugate gradient on the normal equations.
Field<double> solve_cg(const Operator<double> &m, const Field<double> &b, const Monitor &monitor);
// The same in single precision, restarted from a double-precision residual until that is small.
Field<double> solve_mixed(const Operator<double> &m, const Operator<float> &single,
                          const Field<double> &b, const Monitor &monitor);
Field<double> solve_bicgstab(const Operator<double> &m, const Field<double> &b,
                             const Monitor &monitor);
// Restarted at each check.
Field<double> solve_gcr(const Operator<double> &m, const Field<double> &b, const Monitor &monitor);

}  // namespace wilson
