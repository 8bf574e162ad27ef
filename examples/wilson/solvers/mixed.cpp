// CG with reliable updates. The iterations work on sloppy fields. Whenever they have gained as much
// as that storage can be trusted with, the residual is computed again in double.
#include <algorithm>
#include <cmath>

#include "iterate.hpp"

namespace wilson {
namespace {

// A half cannot hold a small residual, so each is scaled by a power of two to a norm of about 32.
double scale_for(double rr) {
  return std::isnormal(rr) ? std::ldexp(32.0, -std::ilogb(rr) / 2) : 1;
}

}  // namespace

template <class P>
Field<double> solve_mixed(const Operator<double> &m, const Operator<P> &sloppy,
                          const Field<double> &b, const Monitor &monitor) {
  constexpr double gain = std::is_same_v<P, mvr_wc>   ? 1e-4
                          : std::is_same_v<P, mvr_wq> ? 1e-2
                                                      : 0.05;
  Machine &machine = m.machine;
  const mvr::Context &context = machine.context;
  const Field<double> x = m.field(), mx = m.field(), true_r = m.field();
  const Field<P> e = sloppy.field(), r = sloppy.field(), p = sloppy.field(), mp = sloppy.field(),
                 ap = sloppy.field();
  const auto numbers = [&] { return machine.array<double>(sources); };
  const auto rr = numbers(), goals = numbers(), missing = numbers();
  const Progress progress{rr.get(), goals.get()};
  const auto step = [&] {
    sloppy.apply(p, mp, progress);
    sloppy.adjoint(mp, ap, progress);
    mvr::cg_step(context, rr.get(), goals.get(), p, ap, e, r, rr.get());
  };

  m.adjoint(b, true_r);
  const std::vector<double> bb = mvr::norm2(context, true_r);
  std::vector<double> true_rr = bb, scale(sources), rescale(sources), unscale(sources),
                      scaled_bb(sources);
  double residual = 1;
  while (!(residual <= tolerance)) {
    for (int s = 0; s < sources; ++s) {
      scale[s] = scale_for(true_rr[s]);
      rescale[s] = scale[s] * unscale[s];
      unscale[s] = 1 / scale[s];
      scaled_bb[s] = bb[s] * scale[s] * scale[s];
    }
    machine.copy(goals.get(), squared_goals(scaled_bb, tolerance / 2).data(),
                 sources * sizeof(double));
    mvr::replace_residual(context, scale, rescale, true_r.with_sites(), r, p, rr.get(),
                          missing.get());
    mvr::mend_direction(context, missing.get(), r, p);
    iterate(
        sloppy, step, [&] { return worst_ratio(fetch(machine, rr.get()), scaled_bb); },
        std::max(gain * residual, tolerance / 2), monitor);

    mvr::add_correction(context, unscale, e, x.with_sites());
    m.apply(x, mx);
    mvr::xpay(context, b, -1, mx);
    m.adjoint(mx, true_r);
    true_rr = mvr::norm2(context, true_r);
    residual = worst_ratio(true_rr, bb);
  }
  return x;
}

template Field<double> solve_mixed(const Operator<double> &, const Operator<mvr_wc> &,
                                   const Field<double> &, const Monitor &);
template Field<double> solve_mixed(const Operator<double> &, const Operator<mvr_wh> &,
                                   const Field<double> &, const Monitor &);
template Field<double> solve_mixed(const Operator<double> &, const Operator<mvr_wq> &,
                                   const Field<double> &, const Monitor &);

}  // namespace wilson
