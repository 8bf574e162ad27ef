#include <cstdio>
#include <numeric>

#include "measurements.hpp"

namespace wilson {

double total_norm2(const mvr::Context &context, const mvr::Vectors<Complex<double>> &x) {
  const std::vector<double> each_source = mvr::norm2(context, x);
  return std::accumulate(each_source.begin(), each_source.end(), 0.0);
}

void print_pion(const Operator<double> &m, const Lattice &lattice,
                const Field<double> &propagator) {
  for (int t = 0; t < lattice.extent[3]; ++t)
    std::printf("pion %d: %.16e\n", t, total_norm2(m.machine.context, m.at_time(propagator, t)));
}

}  // namespace wilson
