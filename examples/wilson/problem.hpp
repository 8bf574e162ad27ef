// The linear system M x = b for 12 point sources, and the fields that solvers work in.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "gauge.hpp"
#include "machine.hpp"

namespace wilson {

// A vector for each source. It is an mvr::Vectors, so the library takes it as it is.
template <class R>
class Field : public mvr::Vectors<Complex<R>> {
 public:
  Field(std::shared_ptr<Complex<R>> memory, std::int64_t n)
      : mvr::Vectors<Complex<R>>(memory.get(), n, sources), memory_(std::move(memory)) {}

 private:
  std::shared_ptr<Complex<R>> memory_;
};

// M in one precision.
template <class R>
class Operator {
 public:
  Operator(Machine &machine, const Gauge &gauge, double kappa) : machine(machine) {
    std::vector<Complex<R>> links;
    for (const Matrix &u : gauge.links) {
      for (const auto &entry : u)
        links.push_back({static_cast<R>(entry.real()), static_cast<R>(entry.imag())});
    }
    links_ = machine.array(links.size(), links.data());
    dirac_ = {gauge.lattice, links_.get(), static_cast<R>(kappa)};
  }

  [[nodiscard]] std::int64_t n() const { return std::int64_t{components} * dirac_.lattice.sites(); }

  [[nodiscard]] Field<R> field(const Complex<R> *values = nullptr) const {
    return {machine.array(n() * sources, values), n()};
  }

  // Source s is 1 in component s of the origin.
  [[nodiscard]] Field<R> point_sources() const {
    std::vector<Complex<R>> values(n() * sources);
    for (int s = 0; s < sources; ++s) values[s * n() + s] = {1, 0};
    return field(values.data());
  }

  void apply(const Field<R> &in, const Field<R> &out) const {
    machine.apply(dirac_, false, in.data, out.data);
  }
  void adjoint(const Field<R> &in, const Field<R> &out) const {
    machine.apply(dirac_, true, in.data, out.data);
  }

  Machine &machine;

 private:
  std::shared_ptr<Complex<R>> links_;
  Dirac<R> dirac_{};
};

}  // namespace wilson
