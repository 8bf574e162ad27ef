// The hopping term D onto this rank's sites, or onto those of one parity from the other.
#pragma once

#include <memory>
#include <vector>

#include "fields.hpp"
#include "local_lattice.hpp"
#include "machine.hpp"

namespace wilson {

// Sloppy fields go with links in single precision.
template <class P>
using Link = std::conditional_t<std::is_same_v<P, double>, mvr_wz, mvr_wc>;

// The links of some sites and of their halo, as [mu][row][column] in the order of the variant.
template <class P>
std::shared_ptr<Link<P>> links_of(Machine &machine, const Gauge &gauge, const LocalLattice &local) {
  constexpr int elements = 4 * colours * colours, together = Link<P>::order().together;
  using Part = decltype(Link<P>::Stored::re);
  const std::vector<int> global = local.global_sites();
  std::vector<Link<P>> links(global.size() * elements);
  for (std::size_t site = 0; site < global.size(); ++site) {
    Link<P> *first =
        &links[site / group_size * group_size * elements + site % group_size * together];
    for (int k = 0; global[site] >= 0 && k < elements; ++k) {
      const std::complex<double> entry = gauge.link(global[site], k / 9)[k % 9];
      first[k / together * together * group_size + k % together].stored = {
          static_cast<Part>(entry.real()), static_cast<Part>(entry.imag())};
    }
  }
  return machine.array(links);
}

template <class P>
class Hopping {
 public:
  // `own` are the links of `local`, and `others` those of the sites that are its neighbours.
  Hopping(Machine &machine, const Ranks &ranks, const LocalLattice &local,
          std::shared_ptr<Link<P>> own, std::shared_ptr<Link<P>> others)
      : local(local),
        machine_(machine),
        ranks_(ranks),
        table_(machine.array(local.neighbours())),
        own_(std::move(own)),
        others_(std::move(others)) {
    if (ranks.ring != nullptr) buffer_ = machine.array<Element<P>>(4 * sources * slice_stride());
  }

  // A field of zeros that has room for a halo, as `x` must have below.
  [[nodiscard]] Field<P> field() const {
    const std::int64_t n = std::int64_t{components} * local.sites(),
                       room = n + std::int64_t{components} * local.halo();
    return {machine_.array<Element<P>>(Variant<P>::min_stride(room) * sources), n, room};
  }

  // Fills the halo of x, and calls a functor of dirac.py with the arguments that they all start
  // with, and then with the `rest`.
  template <class Functor, class... Rest>
  void call(const Functor &functor, Progress progress, const Field<P> &x,
            const Rest &...rest) const {
    if (local.halo() > 0) exchange_halos(x);
    const auto shared = [](const auto *data, std::int64_t sites) {
      return mvr::Vectors{data, sites, sources, 1, 0};
    };
    const auto numbers = [&](const double *given, int otherwise) {
      return given != nullptr ? mvr::Coefficients{given, 1}
                              : mvr::Coefficients{unconverged_.get() + otherwise, 0};
    };
    functor(machine_.context, numbers(progress.rr, 0), numbers(progress.goal, 1),
            shared(table_.get(), local.sites()), shared(own_.get(), local.sites()),
            shared(others_.get(), local.sites() + local.halo()), x.as_sites(local.halo()), rest...);
  }

  // out = y - k D x, times gamma_5 if it is to be Hermitian.
  void dirac(const Field<P> &x, double k, bool hermitian, const Field<P> &y, const Field<P> &out,
             Progress progress = {}) const {
    call([](const auto &...all) { mvr::dirac(all...); }, progress, x, k, hermitian ? 1 : 0,
         y.as_sites(), out.as_sites());
  }

  const LocalLattice local;

 private:
  [[nodiscard]] std::int64_t slice_stride() const {
    return Variant<P>::min_stride(std::int64_t{components} * local.slice());
  }

  // Sends the last time slice to the next rank, and the first to the previous rank. Without NCCL
  // the slices go through host memory, so MPI need not know of CUDA.
  void exchange_halos(const Field<P> &x) const {
    const std::int64_t slice = slice_stride();
    const std::size_t bytes = slice * sizeof(Element<P>);
    Element<P> *const halo = x.data + local.sites() / local.slice() * slice;
    if (ranks_.ring != nullptr) {
      const std::size_t pitch = x.stride * sizeof(Element<P>);
      const Ring::Edges ends = {x.data, halo - slice, halo, bytes, pitch, sources};
      return ranks_.ring->exchange(ends, buffer_.get());
    }
    std::vector<Element<P>> edges(sources * slice);
    for (const int step : {+1, -1}) {
      const Element<P> *from = step > 0 ? halo - slice : x.data;
      Element<P> *to = step > 0 ? halo : halo + slice;
      for (int s = 0; s < sources; ++s)
        machine_.copy(&edges[s * slice], from + s * x.stride, bytes);
      ranks_.pass_around(edges.data(), sources * bytes, step);
      for (int s = 0; s < sources; ++s) machine_.copy(to + s * x.stride, &edges[s * slice], bytes);
    }
  }

  Machine &machine_;
  Ranks ranks_;
  std::shared_ptr<std::int32_t> table_;
  std::shared_ptr<Link<P>> own_, others_;
  std::shared_ptr<Element<P>> buffer_;
  std::shared_ptr<double> unconverged_ = machine_.array(std::vector{1.0, 0.0});  // an rr and a goal
};

}  // namespace wilson
