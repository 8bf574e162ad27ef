// The CPU's skeletons for a functor of sites. As a rule the back end splits the sites into their
// real numbers, so the loop over the sites vectorises whatever the body does with one.
#pragma once

#include <mvreduce/detail/cpu/gathering.hpp>
#include <mvreduce/detail/cpu/sinks.hpp>
#include <mvreduce/detail/numeric/integers.hpp>

#include <algorithm>
#include <numeric>

namespace mvr::cpu {

// The terms of `reals` sums. Term i of sum j is terms[j * step + i].
struct ArrayTerms {
  double *terms;
  int reals, step, sites;
};

// With weights the terms are complex, and there are `reals` sums for each weight, `pitch` bytes
// apart.
MVR_API void add_sites(reducers::PlainSum *sums, std::int64_t pitch, const ArrayTerms &terms,
                       const detail::Weights &weights) noexcept;
MVR_API void add_sites(reducers::BinnedSum *sums, std::int64_t pitch, const ArrayTerms &terms,
                       const detail::Weights &weights) noexcept;

template <class K, class Vectors = typename K::Vectors, class Terms = typename K::TermList>
struct SiteTerms;

// The terms of a few sites. Both modes share the code that makes them.
template <class K, class... V, class... Term>
struct SiteTerms<K, functors::List<V...>, functors::List<Term...>> {
  static constexpr bool has_arrays = K::reals > 0 || ((V::components > 1 || V::is_gathered) || ...);
  static constexpr int site_bytes =
      std::max({1, K::reals * 4, V::components * int{sizeof(typename V::Value)}...});
  static constexpr int staged_bytes = K::gathered_entries * entry_bytes;
  static constexpr int sites =
      1 << detail::floor_log2(
          std::clamp(std::min(detail::tuning::cpu::split_bytes / site_bytes,
                              detail::tuning::cpu::gathered_bytes / (staged_bytes + 1)),
                     1, detail::tuning::cpu::max_split_sites));

  MVR_INLINE SiteTerms() {}

  // It goes on past the last site to the end of a register, where the back end has put zeros.
  template <int Bytes>
  MVR_INLINE static void run(const Rows &rows, SiteTerms &terms) {
    constexpr int length = std::min(
        Bytes / std::min({8, int{sizeof(typename Parts<typename V::Value>::Type)}...}), sites);
    const auto coefficients = coefficients_of<K>(rows.coefficients, rows.first_vector);
    const auto pointers = K::Vectors::map([&](auto x) MVR_INLINE_LAMBDA {
      using Part = typename Parts<typename decltype(x)::Value>::Type;
      return static_cast<Part *>(rows.vectors[decltype(x)::position].data);
    });
    const typename K::At aliases = with_aliases<K>(rows);
    const std::int64_t first_index = rows.first_index + rows.first,
                       end = detail::round_up(rows.length, length);
    const auto at_site = [&](std::int64_t i) MVR_INLINE_LAMBDA {
      typename K::At at = aliases;
      at.index = first_index + i;
      if constexpr (K::reals > 0) {
        at.array = terms.array + i;
        at.array_gap = sites - 1;
      }
      K::apply(
          [&](auto x) MVR_INLINE_LAMBDA {
            if constexpr (decltype(x)::is_gathered) {
              return Staged<decltype(x), sites>{terms.staged, i};
            } else {
              return SplitSite<typename decltype(x)::Value, sites>{pointers[x] + i};
            }
          },
          [&](auto term, auto value) MVR_INLINE_LAMBDA {
            assign<typename decltype(term)::Value>(terms.scalars[term].at[i], value);
          },
          coefficients, at);
    };
    if constexpr (K::held_places > 0) {  // the sites take turns in one array
      for (std::int64_t i = 0; i < end; ++i) at_site(i);
    } else {
      MVR_INDEPENDENT_SITES
      for (std::int64_t i = 0; i < (end & -length); ++i) at_site(i);
    }
  }

  functors::Record<functors::Member<Term::position, Room<typename Term::Value, sites>>...> scalars;
  alignas(64) double array[K::reals * sites + 1];
  alignas(64) char staged[staged_bytes * sites + 1];
};

template <class K, class Summation, void (*MakeTerms)(const Rows &, SiteTerms<K> &)>
void walk_sites(const Rows &rows) {
  SiteTerms<K> terms;
  if constexpr (K::gathered_entries > 0) stage<K, SiteTerms<K>::sites>(rows, terms.staged);
  MakeTerms(rows, terms);
  auto &accumulator =
      *static_cast<typename K::template Accumulator<Summation> *>(rows.accumulators);
  const int length = static_cast<int>(rows.length);
  K::TermList::each([&](auto term) {
    using Term = decltype(term);
    if constexpr (Term::is_indexed) {
      accumulate(Term::in(accumulator), terms.scalars[term].at, length, rows.first);
    } else {
      accumulate(Term::in(accumulator), terms.scalars[term].at, length);
    }
  });
  if constexpr (K::reals > 0) {
    add_sites(accumulator.sums, sizeof accumulator, {terms.array, K::reals, terms.sites, length},
              rows.weights);
  }
}

// A functor that does the same to each component vectorises within a site, and needs no splitting.
template <class K>
struct WalkComponents {
  template <int Bytes>
  MVR_INLINE static void run(const Rows &rows) {
    using Sum = Lanes<double, std::gcd(Bytes, 8 * K::reals), 1>;
    constexpr int registers = K::reals / Sum::lanes;
    const auto coefficients = coefficients_of<K>(rows.coefficients, rows.first_vector);
    const auto pointers = K::Vectors::map([&](auto x) MVR_INLINE_LAMBDA {
      return static_cast<typename decltype(x)::Value *>(rows.vectors[decltype(x)::position].data);
    });
    typename K::At at = with_aliases<K>(rows);
    typename Sum::Register sums[registers + 1] = {};
    for (std::int64_t i = 0, length = rows.length; i < length; ++i) {
      alignas(Bytes) double terms[K::reals + 1];
      at.index = rows.first_index + rows.first + i;
      if constexpr (K::reals > 0) at.array = terms;
      const auto site = [&](auto x)
                            MVR_INLINE_LAMBDA { return pointers[x] + i * decltype(x)::components; };
      K::apply(site, nullptr, coefficients, at);
      const auto add = [&](std::size_t k) MVR_INLINE_LAMBDA {
        typename Sum::Register some;
        Sum::load(some, terms, k);
        sums[k] += some;
      };
      each_of(add, std::make_index_sequence<registers>());
      asm("" : "+r"(i));  // so that the compiler does not try to vectorise across the sites
    }
    if constexpr (K::reals > 0) {
      auto &accumulator =
          *static_cast<typename K::template Accumulator<reducers::Plain> *>(rows.accumulators);
      double totals[K::reals];
      std::memcpy(totals, sums, sizeof totals);
      for (int j = 0; j < K::reals; ++j) accumulator.sums[j].add(totals[j]);
    }
  }
};

}  // namespace mvr::cpu
