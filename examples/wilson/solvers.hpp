// Krylov solvers, whose vector algebra is all the library's. Those of M x = b keep their
// coefficients in the machine's memory, so the host only looks in between batches of iterations.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "problem.hpp"

namespace wilson {

constexpr double tolerance = 1e-12;
constexpr int iterations_between_checks = 10;

// Told after each batch of iterations how far the slowest source is. It throws to give up.
using Monitor = std::function<void(int iterations, double relative_residual)>;

// The largest of sqrt(rr / bb), or NaN.
double worst_ratio(const std::vector<double> &rr, const std::vector<double> &bb);
// The squared residuals at which the sources count as converged.
std::vector<double> squared_goals(std::vector<double> bb, double goal);

// Conjugate gradient on the normal equations.
Field<double> solve_cg(const Operator<double> &m, const Field<double> &b, const Monitor &monitor);
// The same, with the iterations in a sloppy variant P: mvr_wc, mvr_wh or mvr_wq.
template <class P>
Field<double> solve_mixed(const Operator<double> &m, const Operator<P> &sloppy,
                          const Field<double> &b, const Monitor &monitor);
Field<double> solve_bicgstab(const Operator<double> &m, const Field<double> &b,
                             const Monitor &monitor);
// Restarted at each check.
Field<double> solve_gcr(const Operator<double> &m, const Field<double> &b, const Monitor &monitor);
// Solves (M^H M + shift) x = b for one or more shifts at once. None of them may be negative.
std::map<double, Field<double>> solve_multishift(const Operator<double> &m, const Field<double> &b,
                                                 const std::set<double> &shifts,
                                                 const Monitor &monitor);

// The lowest eigenvalues of M^H M, in ascending order. The monitor is told the largest
// |M^H M v - value v| among them.
constexpr double eigenvector_tolerance = 1e-8;
std::vector<double> lowest_eigenvalues(const Operator<double> &m, const Lattice &lattice, int count,
                                       const Monitor &monitor);

}  // namespace wilson
