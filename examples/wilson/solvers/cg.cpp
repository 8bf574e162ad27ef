#include "cg.hpp"

namespace wilson {

Field<double> solve_cg(const Operator<double> &m, const Field<double> &b, const Monitor &monitor) {
  const Field<double> r = m.field();
  m.adjoint(b, r);
  return cg(m, r, mvr::norm2(m.machine.context, r), tolerance, monitor);
}

}  // namespace wilson
