// SU(3) gauge fields: read from a file or made from a seed, and their simplest observables.
#pragma once

#include <array>
#include <complex>
#include <string>
#include <vector>

#include "dirac.hpp"

namespace wilson {

using Matrix = std::array<std::complex<double>, 9>;

struct Gauge {
  Lattice lattice;
  std::vector<Matrix> links;  // [site][mu]

  [[nodiscard]] const Matrix &link(int site, int mu) const {
    return links[std::size_t{4} * site + mu];
  }
};

Gauge read_milc(const std::string &path);
Gauge seeded_gauge(int side);

// The mean of Re tr over the plaquettes that have no link in time, or over those that have.
double plaquette(const Gauge &gauge, bool temporal);
// The mean of Re tr / 3.
double link_trace(const Gauge &gauge);

}  // namespace wilson
