// The linear system M x = b for 12 point sources, and the fields that solvers work in.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "gauge.hpp"
#include "local_lattice.hpp"
#include "machine.hpp"
#include "ranks.hpp"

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

// M in one precision, on this rank's time slices.
template <class R>
class Operator {
 public:
  Operator(Machine &machine, const Gauge &gauge, double kappa, const Ranks &ranks = {})
      : machine(machine), ranks(ranks), first_time(ranks.first_of(gauge.lattice.extent[3])) {
    const LocalLattice local(gauge.lattice, ranks);
    const std::vector<Neighbours> neighbours = local.neighbours();
    std::vector<Complex<R>> links;
    for (const std::complex<double> &entry : local.links(gauge))
      links.push_back({static_cast<R>(entry.real()), static_cast<R>(entry.imag())});
    neighbours_ = machine.array(neighbours.size(), neighbours.data());
    links_ = machine.array(links.size(), links.data());
    dirac_.slice = local.slice();
    dirac_.sites = local.sites();
    dirac_.neighbours = neighbours_.get();
    dirac_.links = links_.get();
    dirac_.kappa = static_cast<R>(kappa);
    if (ranks.count == 1) return;
    halos_ = machine.array<Complex<R>>(2 * sources * slice_elements());
    dirac_.before = halos_.get();
    dirac_.after = halos_.get() + sources * slice_elements();
  }

  [[nodiscard]] std::int64_t slice_elements() const {
    return std::int64_t{components} * dirac_.slice;
  }
  [[nodiscard]] std::int64_t n() const { return std::int64_t{components} * dirac_.sites; }

  [[nodiscard]] Field<R> field(const Complex<R> *values = nullptr) const {
    return {machine.array(n() * sources, values), n()};
  }

  // Source s is 1 in component s of the origin.
  [[nodiscard]] Field<R> point_sources() const {
    std::vector<Complex<R>> values(n() * sources);
    for (int s = 0; first_time == 0 && s < sources; ++s) values[s * (n() + group_size)] = {1, 0};
    return field(values.data());
  }

  // The part of each vector at time t, which is empty on all ranks but one.
  [[nodiscard]] mvr::Vectors<Complex<R>> at_time(const Field<R> &x, int t) const {
    const int own = t - first_time;
    if (own < 0 || own * dirac_.slice >= dirac_.sites) return {nullptr, 0, sources};
    return {x.data + own * slice_elements(), slice_elements(), sources, 1, n()};
  }

  // Both leave out the sources that have converged.
  void apply(const Field<R> &in, const Field<R> &out, Progress progress = {}) const {
    apply(false, in, out, progress);
  }
  void adjoint(const Field<R> &in, const Field<R> &out, Progress progress = {}) const {
    apply(true, in, out, progress);
  }

  Machine &machine;
  const Ranks ranks;
  const int first_time;

 private:
  void apply(bool adjoint, const Field<R> &in, const Field<R> &out, Progress progress) const {
    if (ranks.count > 1) exchange_halos(in);
    Dirac<R> dirac = dirac_;
    dirac.progress = progress;
    machine.apply(dirac, adjoint, in.data, out.data);
  }

  // By way of the host, so any MPI will do. The last slice goes up the ranks, and the first down.
  void exchange_halos(const Field<R> &in) const {
    const std::int64_t slice = slice_elements(), halo = sources * slice;
    const std::size_t slice_bytes = slice * sizeof(Complex<R>);
    std::vector<Complex<R>> edges(2 * halo);
    for (int s = 0; s < sources; ++s) {
      machine.copy(&edges[s * slice], in.data + (s + 1) * n() - slice, slice_bytes);
      machine.copy(&edges[halo + s * slice], in.data + s * n(), slice_bytes);
    }
    ranks.pass_around(edges.data(), sources * slice_bytes, +1);
    ranks.pass_around(&edges[halo], sources * slice_bytes, -1);
    machine.copy(halos_.get(), edges.data(), edges.size() * sizeof(Complex<R>));
  }

  std::shared_ptr<Neighbours> neighbours_;
  std::shared_ptr<Complex<R>> links_, halos_;
  Dirac<R> dirac_{};
};

}  // namespace wilson
