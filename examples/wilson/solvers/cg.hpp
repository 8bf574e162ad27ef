// Conjugate gradient in either precision.
#pragma once

#include "iterate.hpp"

namespace wilson {

// Solves M^H M x = r, and leaves the residual in r. A source costs nothing more once its residual
// is within `goal` of the right-hand side, whose squared norms are `bb`.
template <class R>
Field<R> cg(const Operator<R> &m, const Field<R> &r, const std::vector<double> &bb, double goal,
            const Monitor &monitor) {
  Machine &machine = m.machine;
  const mvr::Context &context = machine.context;
  const Field<R> x = m.field(), p = m.field(), mp = m.field(), ap = m.field();
  const auto rr = machine.array<double>(sources);
  const auto goals = machine.array(sources, squared_goals(bb, goal).data());
  const Progress progress{rr.get(), goals.get()};

  mvr::copy(context, r, p);
  mvr::norm2(context, r, rr.get());
  const auto step = [&] {
    m.apply(p, mp, progress);
    m.adjoint(mp, ap, progress);
    mvr::cg_step(context, rr.get(), goals.get(), p, ap, x, r, rr.get());
  };
  iterate(m, step, [&] { return worst_ratio(fetch(machine, rr.get()), bb); }, goal, monitor);
  return x;
}

}  // namespace wilson
