// The loop that all the solvers share.
#pragma once

#include <functional>
#include <vector>

#include "solvers.hpp"

namespace wilson {

// Repeats `step` in batches until `residual`, which is that of the slowest source, is within
// `goal`.
template <class P>
void iterate(const Operator<P> &m, const std::function<void()> &step,
             const std::function<double()> &residual, double goal, const Monitor &monitor) {
  std::function<void()> batch = [&] {
    for (int i = 0; i < iterations_between_checks; ++i) step();
  };
  if (m.ranks.can_record()) batch = m.machine.record(batch);
  for (bool converged = false; !converged;) {
    batch();
    const double reached = residual();
    monitor(iterations_between_checks, reached);
    converged = reached <= goal;
  }
}

// Brings a number for each source from the machine's memory to the host.
inline std::vector<double> fetch(Machine &machine, const double *each_source) {
  std::vector<double> values(sources);
  machine.copy(values.data(), each_source, sources * sizeof(double));
  return values;
}

}  // namespace wilson
