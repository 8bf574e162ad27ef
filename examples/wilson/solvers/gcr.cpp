#include "iterate.hpp"
#include "mvr_solver_steps.hpp"

namespace wilson {

Field<double> solve_gcr(const Operator<double> &m, const Field<double> &b, const Monitor &monitor) {
  using Z = Complex<double>;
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
  const std::vector<double> bb = mvr::norm2(context, b);
  iterate(m, step, [&] { return worst_ratio(mvr::norm2(context, r), bb); }, tolerance, monitor);
  return x;
}

}  // namespace wilson
