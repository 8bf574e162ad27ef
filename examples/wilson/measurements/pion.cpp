#include <algorithm>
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
  // The batch is one source's time slices, of which this rank has a window.
  std::vector<double> pion(lattice.extent[3]);
  for (int s = 0; s < sources; ++s) {
    const mvr::Vectors slices{propagator.data + s * m.n(), m.slice_elements(), m.times()};
    const std::vector<double> of_source =
        mvr::norm2(m.machine.context.in_window(m.first_time, lattice.extent[3]), slices);
    std::transform(pion.begin(), pion.end(), of_source.begin(), pion.begin(), std::plus<>());
  }
  for (int t = 0; t < lattice.extent[3]; ++t) std::printf("pion %d: %.16e\n", t, pion[t]);
}

}  // namespace wilson
