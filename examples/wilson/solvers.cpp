#include "solvers.hpp"

#include <cmath>
#include <random>
#include <utility>

#include "mvr_solver_steps.hpp"

namespace wilson {
namespace {

using Z = Complex<double>;

// Repeats `step` until the residual r is within `goal` of b, whose squared norms are `bb`.
template <class R>
void iterate(const Operator<R> &m, const std::function<void()> &step, const Field<R> &r,
             const std::vector<double> &bb, double goal, const Monitor &monitor) {
  // The count is even, so that the arrays that `step` swaps are back in place for the next replay.
  std::function<void()> batch = [&] {
    for (int i = 0; i < iterations_between_checks; ++i) step();
  };
  if (m.ranks.count == 1) batch = m.machine.record(batch);  // a graph cannot hold MPI's calls
  for (bool converged = false; !converged;) {
    batch();
    const double residual = worst_ratio(mvr::norm2(m.machine.context, r), bb);
    monitor(iterations_between_checks, residual);
    converged = residual <= goal;
  }
}

// Solves M^H M x = r, and leaves the residual in r.
template <class R>
Field<R> cg(const Operator<R> &m, const Field<R> &r, const std::vector<double> &bb, double goal,
            const Monitor &monitor) {
  const mvr::Context &context = m.machine.context;
  const Field<R> x = m.field(), p = m.field(), mp = m.field(), ap = m.field();
  const auto scalars = [&] { return m.machine.template array<double>(sources); };
  auto alpha = scalars(), rr = scalars(), rr_old = scalars();

  mvr::copy(context, r, p);
  mvr::norm2(context, r, rr.get());
  const auto step = [&] {
    m.apply(p, mp);
    m.adjoint(mp, ap);
    mvr::cg_alpha(context, rr.get(), p, ap, alpha.get());
    std::swap(rr, rr_old);
    mvr::cg_update(context, alpha.get(), p, ap, x, r, rr.get());
    mvr::cg_direction(context, rr.get(), rr_old.get(), r, p);
  };
  iterate(m, step, r, bb, goal, monitor);
  return x;
}

// The usual shadow residual, b itself, breaks down at the second step for a point source.
Field<double> noise(const Operator<double> &m) {
  std::vector<Z> values(m.n() * sources);
  for (int s = 0; s < sources; ++s) {
    std::mt19937_64 bits(s);  // the same numbers on every run, however the ranks share them
    bits.discard(m.first_time * m.slice_elements());
    for (std::int64_t i = 0; i < m.n(); ++i)
      values[s * m.n() + i].re = static_cast<double>(bits()) * 0x1p-63 - 1;
  }
  return m.field(values.data());
}

}  // namespace

double worst_ratio(const std::vector<double> &rr, const std::vector<double> &bb) {
  double worst = 0;
  for (std::size_t s = 0; s < rr.size(); ++s) {
    const double ratio = rr[s] == 0 ? 0 : std::sqrt(rr[s] / bb[s]);
    if (ratio > worst || std::isnan(ratio)) worst = ratio;
  }
  return worst;
}

Field<double> solve_cg(const Operator<double> &m, const Field<double> &b, const Monitor &monitor) {
  const Field<double> r = m.field();
  m.adjoint(b, r);
  return cg(m, r, mvr::norm2(m.machine.context, r), tolerance, monitor);
}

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

Field<double> solve_bicgstab(const Operator<double> &m, const Field<double> &b,
                             const Monitor &monitor) {
  const mvr::Context &context = m.machine.context;
  const Field<double> x = m.field(), r = m.field(), p = m.field(), v = m.field(), t = m.field();
  const Field<double> shadow = noise(m);
  const auto scalars = [&] { return m.machine.array<Z>(sources); };
  auto alpha = scalars(), minus_alpha = scalars(), omega = scalars(), rho = scalars(),
       rho_old = scalars();
  const auto rr = m.machine.array<double>(sources);

  mvr::copy(context, b, r);
  mvr::copy(context, b, p);
  mvr::dotc(context, shadow, r, rho.get());
  const auto step = [&] {
    m.apply(p, v);
    mvr::bicgstab_alpha(context, rho.get(), shadow, v, alpha.get(), minus_alpha.get());
    mvr::axpy(context, minus_alpha.get(), v, r);
    m.apply(r, t);
    mvr::bicgstab_omega(context, t, r, omega.get());
    std::swap(rho, rho_old);
    mvr::bicgstab_update(context, alpha.get(), p, omega.get(), r, x, t, shadow, rho.get(),
                         rr.get());
    mvr::bicgstab_direction(context, rho.get(), rho_old.get(), alpha.get(), omega.get(), r, v, p);
  };
  iterate(m, step, r, mvr::norm2(context, b), tolerance, monitor);
  return x;
}

Field<double> solve_gcr(const Operator<double> &m, const Field<double> &b, const Monitor &monitor) {
  constexpr std::int64_t depth = iterations_between_checks;
  const mvr::Context &context = m.machine.context;
  const Field<double> x = m.field(), r = m.field();
  // Each direction p and its image q = M p is a field, so a source's basis is a list.
  std::vector<Field<double>> p, q;
  Z *ps[sources][depth], *qs[sources][depth];
  for (int j = 0; j < depth; ++j) {
    p.push_back(m.field());
    q.push_back(m.field());
    for (int s = 0; s < sources; ++s) {
      ps[s][j] = p[j].data + s * m.n();
      qs[s][j] = q[j].data + s * m.n();
    }
  }
  const auto overlaps = m.machine.array<Z>(sources * depth), alpha = m.machine.array<Z>(sources);
  const auto scale = m.machine.array<double>(sources);
  const auto earlier = [&](Z *const *basis, int j) { return mvr::VectorList{basis, m.n(), j}; };
  const auto newest = [&](Z *const *basis, int j) { return mvr::VectorList{basis + j, m.n(), 1}; };

  mvr::copy(context, b, r);
  int j = 0;
  const auto step = [&] {
    mvr::copy(context, r, p[j]);
    m.apply(p[j], q[j]);
    for (int s = 0; s < sources; ++s) {
      mvr::block_dotc(context, earlier(qs[s], j), newest(qs[s], j), overlaps.get() + s * depth,
                      depth);
    }
    mvr::scale(context, -1, mvr::Vectors{overlaps.get(), j, sources, 1, depth});
    for (int s = 0; s < sources; ++s) {
      mvr::block_axpy(context, overlaps.get() + s * depth, depth, earlier(qs[s], j),
                      newest(qs[s], j));
      mvr::block_axpy(context, overlaps.get() + s * depth, depth, earlier(ps[s], j),
                      newest(ps[s], j));
    }
    mvr::gcr_coefficients(context, q[j], r, scale.get(), alpha.get());
    mvr::gcr_update(context, scale.get(), alpha.get(), p[j], q[j], x, r);
    j = (j + 1) % depth;
  };
  iterate(m, step, r, mvr::norm2(context, b), tolerance, monitor);
  return x;
}

}  // namespace wilson
