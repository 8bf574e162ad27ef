#include <algorithm>

#include "cg.hpp"
#include "mvr_solver_steps.hpp"

namespace wilson {

Field<double> solve_mixed(const Operator<double> &m, const Operator<float> &single,
                          const Field<double> &b, const Monitor &monitor) {
  constexpr double gain = 1e-5;  // of one cycle, which single precision can be trusted with
  const mvr::Context &context = m.machine.context;
  const Field<double> x = m.field(), mx = m.field(), r = m.field();
  const Field<float> single_r = single.field();
  m.adjoint(b, r);
  const std::vector<double> bb = mvr::norm2(context, r);
  for (double residual = 1; !(residual <= tolerance);) {
    mvr::copy_from_double(context, r, single_r);
    const double goal = std::max(gain * residual, tolerance / 2);
    mvr::add_correction(context, cg(single, single_r, bb, goal, monitor), x);
    m.apply(x, mx);
    mvr::xpay(context, b, -1, mx);
    m.adjoint(mx, r);
    residual = worst_ratio(mvr::norm2(context, r), bb);
  }
  return x;
}

}  // namespace wilson
