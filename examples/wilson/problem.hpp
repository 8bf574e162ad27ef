// The linear system M x = b for 12 point sources, and the fields that solvers work in.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "hopping.hpp"

namespace wilson {

// M in one precision, on this rank's time slices.
template <class P>
class Operator {
 public:
  Operator(Machine &machine, const Gauge &gauge, double kappa, const Ranks &ranks = {})
      : machine(machine),
        ranks(ranks),
        first_time(ranks.first_time(gauge.lattice.extent[3])),
        kappa(kappa),
        whole(on_all_sites(gauge)) {
    if (ranks.count > 1) with_halo_ = whole.field();
    if (!gauge.lattice.has_even_extents()) return;
    const LocalLattice even(gauge.lattice, ranks, Part::even), odd(gauge.lattice, ranks, Part::odd);
    const auto of_even = links_of<P>(machine, gauge, even),
               of_odd = links_of<P>(machine, gauge, odd);
    onto_even.emplace(machine, ranks, even, of_even, of_odd);
    onto_odd.emplace(machine, ranks, odd, of_odd, of_even);
  }

  [[nodiscard]] std::int64_t slice_elements() const {
    return std::int64_t{components} * whole.local.slice();
  }
  [[nodiscard]] std::int64_t n() const { return std::int64_t{components} * whole.local.sites(); }
  [[nodiscard]] int times() const { return whole.local.sites() / whole.local.slice(); }

  // Its vectors follow one another, with no room for a halo.
  [[nodiscard]] Field<P> field(const Element<P> *values = nullptr) const {
    return {machine.array(Variant<P>::min_stride(n()) * sources, values), n()};
  }

  // Source s is 1 in component s of the origin.
  [[nodiscard]] Field<P> point_sources() const {
    const Field<P> zeros = field();
    const Element<P> one{1, 0};
    for (int s = 0; first_time == 0 && s < sources; ++s)
      machine.copy(zeros.data + s * (n() + group_size), &one, sizeof one);
    return zeros;
  }

  // out = M in.
  void apply(const Field<P> &in, const Field<P> &out) const {
    whole.dirac(with_halo(in), kappa, /*hermitian=*/false, in, out);
  }
  // out = M^H M in, for the sources that have not converged.
  void normal(const Field<P> &in, const Field<P> &between, const Field<P> &out,
              Progress progress = {}) const {
    whole.dirac(with_halo(in), kappa, /*hermitian=*/true, in, between, progress);
    whole.dirac(with_halo(between), kappa, /*hermitian=*/true, between, out, progress);
  }
  // The same vectors, with room for a halo if they need it. They last until the next call.
  [[nodiscard]] const Field<P> &with_halo(const Field<P> &x) const {
    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): x is never a temporary
    if (!with_halo_) return x;
    mvr::copy(machine.context, x, *with_halo_);
    return *with_halo_;
  }

  Machine &machine;
  const Ranks ranks;
  const int first_time;
  const double kappa;
  const Hopping<P> whole;
  std::optional<Hopping<P>> onto_even, onto_odd;  // unless the lattice has an odd extent

 private:
  [[nodiscard]] Hopping<P> on_all_sites(const Gauge &gauge) const {
    const LocalLattice local(gauge.lattice, ranks);
    const auto links = links_of<P>(machine, gauge, local);
    return {machine, ranks, local, links, links};
  }

  std::optional<Field<P>> with_halo_;
};

// Fields one after another, so that consecutive vectors can be passed as a block.
class Basis {
 public:
  Basis(const Operator<double> &m, std::int64_t fields)
      : memory_(m.machine.array<Complex<double>>(fields * sources * m.n())), n_(m.n()) {}

  Field<double> operator[](std::int64_t field) const {
    return {{memory_, memory_.get() + field * sources * n_}, n_};
  }
  [[nodiscard]] mvr::Vectors<Complex<double>> vectors(std::int64_t first,
                                                      std::int64_t count) const {
    return {memory_.get() + first * n_, n_, count};
  }

 private:
  std::shared_ptr<Complex<double>> memory_;
  std::int64_t n_;
};

}  // namespace wilson
