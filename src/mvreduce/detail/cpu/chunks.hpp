// The CPU's skeleton for a functor of elements. It makes the terms of a chunk in loops that
// vectorise, and then hands them to the reducers.
#pragma once

#include <mvreduce/detail/cpu/sinks.hpp>
#include <mvreduce/detail/numeric/integers.hpp>

#include <algorithm>
#include <array>

namespace mvr::cpu {

// How a functor's elements are grouped for registers of `Bytes`.
template <class K, int Bytes, class Vectors = typename K::Vectors,
          class Terms = typename K::TermList>
struct Runs;

template <class K, int Bytes, class... V, class... Term>
struct Runs<K, Bytes, functors::List<V...>, functors::List<Term...>> {
  template <class T>
  static constexpr int part_bytes = std::clamp<int>(sizeof(typename Parts<T>::Type), 4, 8);

  // The elements that fill a register with the narrowest of their real numbers.
  static constexpr int lanes = Bytes / std::min({8, part_bytes<typename V::Value>...,
                                                 part_bytes<typename Term::Computed>...});
  static constexpr int short_length = std::max(lanes, 8);
  // A light functor also has long runs, with enough registers of terms for all the chains.
  static constexpr int term_registers =
      (0 + ... + (lanes * int{sizeof(typename Term::Computed)} / Bytes));
  static constexpr bool is_light = sizeof...(V) <= 2 && is_tuned<Bytes>;
  static constexpr bool has_one_real =
      term_registers <= 1 && ((Parts<typename V::Value>::count == 1) && ...);
  static constexpr int long_length =
      std::max(short_length, lanes * (!is_light || term_registers > 2 ? 1
                                      : has_one_real                  ? 4
                                                                      : 2));
  static constexpr bool can_repeat = !(V::writes || ...) && K::scales == 0;
  // To vectorise a loop over the lanes, clang would take complex numbers apart. If it is given a
  // copy of the body for each lane, it leaves them as they lie.
#ifdef __clang__
  static constexpr bool is_unrolled =
      is_tuned<Bytes> && K::has_short_body &&
      (std::is_arithmetic_v<typename Parts<typename V::Value>::Type> && ...);
#else
  static constexpr bool is_unrolled = false;
#endif
};

// One chunk of one row. `Pointers` has the chunk's address in each parameter.
template <class K, class Summation, class Pointers>
struct Chunk {
  using Accumulator = typename K::template Accumulator<Summation>;
  static constexpr bool is_plain = std::is_same_v<Summation, reducers::Plain>;

  const Pointers pointers;
  const typename K::Coefficients coefficients;
  const typename K::At aliases;
  const std::int64_t first, first_index;  // of the chunk in its vector, and of the vector
  const int length;

  template <class Term, int Bytes>
  using SinkOf = typename SinkFor<Term, Accumulator, Runs<K, Bytes>::can_repeat, Bytes,
                                  Runs<K, Bytes>::long_length>::Type;

  template <int Bytes, class... Terms>
  static constexpr int max_length(functors::List<Terms...> /*terms*/) {
    return std::min({1 << 30, SinkOf<Terms, Bytes>::max_length...}) / K::site * K::site;
  }

  // Each sink is a variable of its own, so that the compiler can keep one in registers although the
  // library is given the address of another.
  template <int Bytes, class... Terms>
  MVR_INLINE void add_to(Accumulator &accumulator, functors::List<Terms...> /*terms*/) const {
    const auto with_sinks = [&](auto &&...own) MVR_INLINE_LAMBDA {
      const functors::Record<functors::Member<Terms::position, decltype((own))>...> sinks{{own}...};
      make_terms<Bytes>(sinks);
      (flush(Terms(), own, accumulator), ...);
      if constexpr (K::reduces_sites) reduce_sites(sinks, accumulator);
    };
    const auto with_rooms = [&](auto &&...rooms)
                                MVR_INLINE_LAMBDA { with_sinks(SinkOf<Terms, Bytes>(rooms)...); };
    with_rooms(typename SinkOf<Terms, Bytes>::Room()...);
  }

 private:
  // What the body takes as element i.
  [[nodiscard]] MVR_INLINE auto element(std::ptrdiff_t i) const {
    return [this, i](auto v) MVR_INLINE_LAMBDA { return pointers[v] + i; };
  }

  // Applies the body to element i, and gives the sinks its terms.
  template <class Lane, class Element, class Sinks>
  MVR_INLINE void apply_to(std::ptrdiff_t i, Lane lane, const Element &element, const Sinks &sinks,
                           typename K::At at) const {
    at.index = first_index + first + i;
    auto factors = K::TermList::map([&](auto term) MVR_INLINE_LAMBDA {
      using Part = typename Parts<typename decltype(term)::Computed>::Type;
      return std::array<math::Complex<Part>, 2>{};
    });
    K::TermList::each([&](auto term) MVR_INLINE_LAMBDA {
      if constexpr (std::decay_t<decltype(sinks[term])>::takes_factors)
        at.*decltype(term)::factors = &factors[term][0];
    });
    const auto sums = [&](auto term, auto value) MVR_INLINE_LAMBDA {
      if constexpr (std::decay_t<decltype(sinks[term])>::takes_factors) {
        sinks[term].put(i, lane, value, &factors[term][0]);
      } else {
        sinks[term].put(i, lane, value);
      }
    };
    K::apply(element, sums, coefficients, at);
  }

  template <int Size, int Bytes, class Sinks>
  MVR_INLINE void apply_to_copies(std::ptrdiff_t start, const Sinks &sinks) const {
    auto held = K::Vectors::map([&](auto v) MVR_INLINE_LAMBDA {
      return HeldRun<decltype(v), Size, Bytes>(pointers[v] + start);
    });
    const auto apply = [&](std::ptrdiff_t lane) MVR_INLINE_LAMBDA {
      const auto own = [&](auto v) MVR_INLINE_LAMBDA { return held[v].at + lane; };
      apply_to(start + lane, lane, own, sinks, aliases);
    };
    each_of(apply, std::make_index_sequence<Size>());
    K::Vectors::each([&](auto v) MVR_INLINE_LAMBDA { held[v].store(pointers[v] + start); });
  }

  template <int Bytes, class Sinks>
  MVR_INLINE void make_terms(const Sinks &sinks) const {
    using Grouping = Runs<K, Bytes>;
    typename K::At at = aliases;
    const auto apply = [&](std::ptrdiff_t i, auto lane)
                           MVR_INLINE_LAMBDA { apply_to(i, lane, element(i), sinks, at); };
    std::ptrdiff_t done = 0;
    const auto in_runs = [&](auto run) MVR_INLINE_LAMBDA {
      constexpr std::ptrdiff_t size = decltype(run)::value;
      for (; done + size <= length; done += size) {
        if constexpr (Grouping::is_unrolled) {
          if constexpr (Grouping::can_repeat) {
            each_of([&](std::ptrdiff_t lane) MVR_INLINE_LAMBDA { apply(done + lane, lane); },
                    std::make_index_sequence<size>());
          } else {
            apply_to_copies<size, Bytes>(done, sinks);
          }
          asm("" : "+r"(done));  // so that it does not try to vectorise across the runs
        } else {
          MVR_INDEPENDENT_ELEMENTS
          for (std::ptrdiff_t lane = 0; lane < size; ++lane) apply(done + lane, lane);
        }
        K::TermList::each([&](auto term)
                              MVR_INLINE_LAMBDA { sinks[term].template end_run<size>(done); });
      }
    };
    if constexpr (K::scales == 0) {
      if constexpr (Grouping::long_length > Grouping::short_length)
        in_runs(std::integral_constant<int, Grouping::long_length>());
      in_runs(std::integral_constant<int, Grouping::short_length>());
      for (; done < length; ++done) {
        apply(done, Alone{});
        asm("" : "+r"(done));  // so that it spends no time or space on vectorising these few
      }
    } else {
      for (; done < length; done += K::site) {
        K::find_scales(coefficients, at, [&](const auto &measure) MVR_INLINE_LAMBDA {
          for (int k = 0; k < K::site; ++k) {
            at.index = first_index + first + done + k;
            measure(element(done + k));
          }
        });
        for (int k = 0; k < K::site; ++k) apply(done + k, Alone{});
      }
    }
  }

  template <class Term, class Sink>
  MVR_INLINE void flush(Term /*term*/, Sink &sink, Accumulator &accumulator) const {
    if constexpr (Term::is_indexed) {
      sink.flush(Term::in(accumulator), length, first);
    } else if constexpr (!Term::is_of_site) {
      if (!sink.flush(Term::in(accumulator), length))
        Chunk(*this).add_one_by_one<Term>(accumulator);
    }
  }

  template <class Term>
  MVR_OUT_OF_LINE void add_one_by_one(Accumulator &accumulator) const {
    typename K::At at = aliases;
    auto reducer = Term::in(accumulator);
    for (std::ptrdiff_t i = 0; i < length; ++i) {
      const auto sums = [&](auto term, auto value) MVR_INLINE_LAMBDA {
        if constexpr (decltype(term)::position == Term::position) reducer.add(math::widened(value));
      };
      at.index = first_index + first + i;
      K::apply(element(i), sums, coefficients, at);
    }
    Term::in(accumulator) = reducer;
  }

  template <class Sinks>
  MVR_INLINE void reduce_sites(const Sinks &sinks, Accumulator &accumulator) const {
    for (int i = 0; i < length; i += K::site) {
      typename K::template SiteAccumulator<Summation> site;
      K::TermList::each([&](auto term) MVR_INLINE_LAMBDA {
        if constexpr (!decltype(term)::is_of_site) {
          return;
        } else if constexpr (is_plain) {
          accumulate_in_order(decltype(term)::in(site), sinks[term].terms + i, K::site);
        } else {
          accumulate(decltype(term)::in(site), sinks[term].terms + i, K::site);
        }
      });
      K::finish_site(coefficients, site, (first + i) / K::site, accumulator, 0);
    }
  }
};

// Only the usual case gets the wide registers, and conditions that are known to the compiler.
template <class K, class Summation, bool HasHalves>
struct WalkChunks {
  using Accumulator = typename K::template Accumulator<Summation>;

  template <int Bytes>
  MVR_INLINE static void run(const Rows &rows) {
    for (std::int64_t row = 0; row < rows.count; ++row) {
      if constexpr (!K::has_unusual_cases || HasHalves) {
        add_row<Bytes, false>(rows, row);
      } else if constexpr (!is_tuned<Bytes>) {  // NOLINT(bugprone-branch-clone)
        add_any_row(rows, row);
      } else if (K::is_usual(coefficients_of<K>(rows.coefficients, rows.first_vector + row),
                             with_aliases<K>(rows))) {
        add_row<Bytes, true>(rows, row);
      } else {
        add_any_row(rows, row);
      }
    }
  }

 private:
  MVR_OUT_OF_LINE static void add_any_row(const Rows &rows, std::int64_t row) {
    add_row<16, false>(rows, row);
  }

  template <int Bytes, bool IsUsual>
  MVR_INLINE static void add_row(const Rows &rows, std::int64_t row) {
    typename K::At at = with_aliases<K>(rows);
    at.is_usual = IsUsual;
    for (std::int64_t first = 0; first < rows.length;) {
      const auto pointers = K::Vectors::map([&](auto x) MVR_INLINE_LAMBDA {
        const RowArgument &argument = rows.vectors[decltype(x)::position];
        char *start = static_cast<char *>(argument.data) + row * argument.pitch;
        auto *own = reinterpret_cast<typename decltype(x)::Value *>(start) + first;
        asm("" : "+r"(own));  // or the compiler works it out afresh for each run
        return own;
      });
      using Own = Chunk<K, Summation, decltype(pointers)>;
      constexpr std::int64_t max_length = Own::template max_length<Bytes>(typename K::TermList());
      const Own chunk{pointers,
                      coefficients_of<K>(rows.coefficients, rows.first_vector + row),
                      at,
                      rows.first + first,
                      rows.first_index,
                      static_cast<int>(std::min(rows.length - first, max_length))};
      chunk.template add_to<Bytes>(static_cast<Accumulator *>(rows.accumulators)[row],
                                   typename K::TermList());
      first += chunk.length;
    }
  }
};

}  // namespace mvr::cpu
