#include <cmath>

#include "solvers.hpp"

namespace wilson {

double worst_ratio(const std::vector<double> &rr, const std::vector<double> &bb) {
  double worst = 0;
  for (std::size_t s = 0; s < rr.size(); ++s) {
    const double ratio = rr[s] == 0 ? 0 : std::sqrt(rr[s] / bb[s]);
    if (ratio > worst || std::isnan(ratio)) worst = ratio;
  }
  return worst;
}

std::vector<double> squared_goals(std::vector<double> bb, double goal) {
  // The margin keeps rounding from stopping a source that worst_ratio() finds just short of the
  // goal.
  for (double &value : bb) value *= 0.999 * goal * goal;
  return bb;
}

}  // namespace wilson
