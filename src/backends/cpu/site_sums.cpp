#include <mvreduce/detail/numeric/contraction.hpp>
// What follows is compiled under it.
#include <backends/cpu/processor.hpp>
#include <mvreduce/detail/cpu/sites.hpp>

namespace mvr::cpu {
namespace {

using std::int64_t;
constexpr int max_sites = detail::tuning::cpu::max_split_sites;

// Adds term(i) for each site, in lanes.
template <int Bytes, class Term>
MVR_INLINE void add_each(reducers::PlainSum &sum, int sites, const Term &term) {
  constexpr int lanes = Bytes / sizeof(double);
  using Sink = SumOfTerms<double, /*Squared=*/false, /*Keeps=*/false, Bytes, lanes>;
  typename Sink::Room room;
  Sink sink(room);
  std::ptrdiff_t i = 0;
  for (; i + lanes <= sites; i += lanes) {
    MVR_INDEPENDENT_ELEMENTS
    for (std::ptrdiff_t lane = 0; lane < lanes; ++lane) sink.put(0, lane, term(i + lane));
    sink.template end_run<lanes>(i);
    asm("" : "+r"(i));  // so that the compiler leaves this outer loop as it is
  }
  for (; i < sites; ++i) {
    sink.put(0, Alone{}, term(i));
    asm("" : "+r"(i));
  }
  sink.flush(sum, sites);
}

template <int Bytes, class Term>
MVR_INLINE void add_each(reducers::BinnedSum &sum, int sites, const Term &term) {
  double terms[max_sites];
  for (int i = 0; i < sites; ++i) terms[i] = term(i);
  accumulate(sum, terms, sites);
}

template <class Sum>
void add_all(Sum *sums, int64_t pitch, const ArrayTerms &terms, const detail::Weights &weights) {
  vectorised([&](auto width) MVR_INLINE_LAMBDA {
    const int sites = terms.sites;
    for (int64_t entry = 0; weights.data == nullptr && entry < terms.reals; ++entry) {
      const double *own = terms.terms + entry * terms.step;
      add_each<width>(sums[entry], sites, [&](int64_t i) MVR_INLINE_LAMBDA { return own[i]; });
    }
    for (int64_t j = 0; weights.data != nullptr && j < weights.count; ++j) {
      alignas(64) double weight_re[max_sites], weight_im[max_sites];
      const mvr_z *weight = weights.data + j * weights.stride;
      for (int i = 0; i < sites; ++i) {
        weight_re[i] = weight[i].re;
        weight_im[i] = weight[i].im;
      }
      Sum *own = reinterpret_cast<Sum *>(reinterpret_cast<char *>(sums) + j * pitch);
      for (int64_t entry = 0; entry < terms.reals; entry += 2) {
        const double *re = terms.terms + entry * terms.step, *im = re + terms.step;
        const auto product = [&](int64_t i) MVR_INLINE_LAMBDA {
          return math::Z{re[i], im[i]} * math::Z{weight_re[i], weight_im[i]};
        };
        add_each<width>(own[entry], sites,
                        [&](int64_t i) MVR_INLINE_LAMBDA { return product(i).re; });
        add_each<width>(own[entry + 1], sites,
                        [&](int64_t i) MVR_INLINE_LAMBDA { return product(i).im; });
      }
    }
  });
}

}  // namespace

void add_sites(reducers::PlainSum *sums, int64_t pitch, const ArrayTerms &terms,
               const detail::Weights &weights) noexcept {
  add_all(sums, pitch, terms, weights);
}

void add_sites(reducers::BinnedSum *sums, int64_t pitch, const ArrayTerms &terms,
               const detail::Weights &weights) noexcept {
  add_all(sums, pitch, terms, weights);
}

}  // namespace mvr::cpu
