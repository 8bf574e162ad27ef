// Where the terms of one chunk go on their way to a reducer, so that the loop that makes them has
// no dependence from one element to the next.
//
// Elements come in runs, each of which fills whole registers, and the last few come one by one. A
// sink has put(i, lane, term) for element i of the chunk, end_run<length>(first), and flush(). If
// it `takes_factors`, then put() is also given the complex numbers of which the term is made.
//
// A sink is made from its Room, which holds its arrays. clang would keep no sum in a register if it
// were in one object with an array that a loop indexes.
#pragma once

#include <mvreduce/detail/cpu/accessors.hpp>
#include <mvreduce/detail/cpu/accumulate.hpp>
#include <mvreduce/detail/numeric/integers.hpp>
#include <mvreduce/detail/numeric/single.hpp>

#include <algorithm>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace mvr::cpu {

// The lane of an element that is in no run.
struct Alone {};

template <class T, int Size>
struct Room {
  alignas(64) T at[Size];

  MVR_INLINE Room() {}  // The default constructor would let Room() zero the array.
};

// Keeps the terms, for the reducer to take all at once.
template <class T>
struct Stored {
  static constexpr int max_length = chunk_elements;
  static constexpr bool takes_factors = false;
  using Room = cpu::Room<T, max_length>;

  MVR_INLINE explicit Stored(Room &room) : terms(room.at) {}

  template <class Lane>
  MVR_INLINE void put(std::ptrdiff_t i, Lane /*lane*/, T term) {
    assign(terms[i], term);
  }
  template <int Length>
  MVR_INLINE void end_run(std::ptrdiff_t /*first*/) {}

  // An ArgExtreme is also told the index of the first term.
  template <class Reducer, class... Index>
  MVR_INLINE bool flush(Reducer &reducer, int length, Index... first) {
    accumulate(reducer, terms, length, first...);
    return true;
  }

  T *terms;
};

// Adds the even lanes of a register to to[0], and the odd ones to to[1].
template <class Register, std::size_t... L>
MVR_INLINE void add_lanes(const Register &lanes, double *to, std::index_sequence<L...> /*half*/) {
  constexpr std::size_t half = sizeof...(L);
  if constexpr (half == 1) {
    to[0] += lanes[0];
    to[1] += lanes[1];
  } else {
    using Half = typename VectorOf<double, half * sizeof(double)>::Type;
    add_lanes(Half{lanes[L]...} + Half{lanes[half + L]...}, to,
              std::make_index_sequence<half / 2>());
  }
}

// A sum in registers of `Bytes`, whose lanes are Reals. Independent chains hide the latency of an
// addition.
template <class Real, int Bytes, int Chains>
struct Lanes {
  using Register = typename VectorOf<Real, Bytes>::Type;
  static constexpr int lanes = Bytes / sizeof(Real);

  // Loads register k of an array of real or complex numbers.
  template <class T>
  MVR_INLINE static void load(Register &to, const T *numbers, std::size_t k) {
    using Part = typename Parts<T>::Type;
    typename VectorOf<Part, lanes * sizeof(Part)>::Type loaded;
    std::memcpy(&loaded, reinterpret_cast<const Part *>(numbers) + k * lanes, sizeof loaded);
    to = __builtin_convertvector(loaded, Register);
  }

  MVR_INLINE void add(std::size_t k, const Register &terms) { sums[k % Chains] += terms; }

  // The sums of the even and of the odd lanes.
  MVR_INLINE math::Z totals() {
    if constexpr (Chains > 2) {
      sums[0] += sums[2];
      sums[1] += sums[3];
    }
    if constexpr (Chains > 1) sums[0] += sums[1];
    return totals(std::make_index_sequence<Bytes / sizeof(double)>());
  }

  Register sums[Chains] = {};

 private:
  template <std::size_t... L>
  MVR_INLINE math::Z totals(std::index_sequence<L...> /*lanes of doubles*/) {
    using Doubles = typename VectorOf<double, Bytes>::Type;
    Doubles all{sums[0][L]...};
    if constexpr (lanes > sizeof...(L)) all += Doubles{sums[0][sizeof...(L) + L]...};
    double even_and_odd[2] = {-0.0, -0.0};  // to which an addition is free
    add_lanes(all, even_and_odd, std::make_index_sequence<sizeof...(L) / 2>());
    return {even_and_odd[0], even_and_odd[1]};
  }
};

// What the sinks below share. They take terms in runs of up to `Run`, each of which has `Numbers`
// real numbers, and sum them in Reals.
template <class Real, int Bytes, int Run, int Numbers>
struct SumInRegisters {
  static constexpr bool in_float = std::is_same_v<Real, float>;
  static constexpr int chains =
      detail::minimum<int>(Run * Numbers * int{sizeof(Real)} / Bytes, detail::tuning::cpu::chains);
  using Sum = Lanes<Real, Bytes, chains>;
  using Register = typename Sum::Register;
  static constexpr int lane_terms =
      in_float ? detail::tuning::cpu::float_terms : detail::tuning::cpu::double_terms;
  // A site must not be cut.
  static constexpr int max_length =
      std::max(lane_terms * chains * Sum::lanes / Numbers, detail::max_site);

  template <int Length, class Body>
  MVR_INLINE static void each_register(const Body &body) {
    each_of(body, std::make_index_sequence<Length * Numbers / Sum::lanes>());
  }

  // False if a sum in float has overflowed, so that the reducer needs the terms themselves.
  template <class Reducer, class Total>
  MVR_INLINE static bool add_to(Reducer &reducer, Total total) {
    if (in_float && !std::isfinite(math::real(total) + math::imag(total))) return false;
    reducer.add(total);
    return true;
  }
};

template <class Reducer>
inline constexpr bool is_plain_sum =
    std::is_same_v<Reducer, reducers::PlainSum> ||
    std::is_same_v<Reducer, reducers::ComplexSum<reducers::PlainSum>>;
template <class Reducer>
inline constexpr bool is_plain_squares =
    std::is_same_v<Reducer, reducers::Squares<reducers::PlainSum, false>> ||
    std::is_same_v<Reducer, reducers::Squares<reducers::PlainSum, true>>;

// Sums the terms, or if Squared the squares of their real numbers. If Keeps, it keeps the terms of
// all its runs, and its flush() never fails.
template <class T, bool Squared, bool Keeps, int Bytes, int Run,
          class Real = typename Parts<T>::Type>
class SumOfTerms : public SumInRegisters<Real, Bytes, Run, Parts<T>::count> {
  using Base = typename SumOfTerms::SumInRegisters;

 public:
  static constexpr bool takes_factors = false;
  using Room = cpu::Room<T, Keeps ? Base::max_length : Run>;

  MVR_INLINE explicit SumOfTerms(Room &room) : terms_(room.at) {}

  MVR_INLINE void put(std::ptrdiff_t i, std::ptrdiff_t lane, T term) {
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12
    // GCC turns a loop that only copies into a memcpy, and makes that in pieces of 16 bytes. The
    // wider load in end_run() would stall on those, and a plain sum take twenty times as long.
    if constexpr (Parts<T>::count == 1) term = __builtin_assoc_barrier(term);
#endif
    assign(terms_[Keeps ? i : lane], term);
  }
  MVR_INLINE void put(std::ptrdiff_t /*i*/, Alone /*lane*/, T term) {
    if constexpr (Squared) {
      rest_ += math::abs2(math::widened(term));
    } else {
      rest_ += math::widened(term);
    }
  }

  template <int Length>
  MVR_INLINE void end_run(std::ptrdiff_t first) {
    Base::template each_register<Length>([&](std::size_t k) MVR_INLINE_LAMBDA {
      typename Base::Register x;
      sum_.load(x, terms_ + (Keeps ? first : 0), k);
      sum_.add(k, Squared ? x * x : x);
    });
    in_runs_ = first + Length;
  }

  template <class Reducer>
  MVR_INLINE bool flush(Reducer &reducer, int /*length*/) {
    if (add_totals(reducer)) return true;
    if constexpr (Keeps) {
      for (std::ptrdiff_t i = 0; i < in_runs_; ++i) reducer.add(math::widened(terms_[i]));
      sum_in(reducer).add(rest_);
    }
    return Keeps;
  }

 private:
  template <class Reducer>
  MVR_INLINE static auto &sum_in(Reducer &reducer) {
    if constexpr (is_plain_squares<Reducer>) {
      return reducer.squares;
    } else {
      return reducer;
    }
  }

  template <class Reducer>
  MVR_INLINE bool add_totals(Reducer &reducer) {
    const math::Z totals = sum_.totals();
    if constexpr (std::is_class_v<decltype(rest_)>) {
      return Base::add_to(reducer, totals + rest_);
    } else {
      const double total = totals.re + totals.im + rest_;
      // Squares that have underflowed must be too small to count.
      if (Squared && Base::in_float && !(total > 0x1p-80)) return false;
      if constexpr (std::is_same_v<Reducer, reducers::PlainNorm>) {
        return reducer.add_squares(total);
      } else {
        return Base::add_to(sum_in(reducer), total);
      }
    }
  }

  T *terms_;
  typename Base::Sum sum_;
  std::conditional_t<Squared, double, decltype(math::widened(T()))> rest_{};
  std::ptrdiff_t in_runs_ = 0;
};

// Sums abs2(x) as the squares of the real numbers of x, which need no shuffle.
template <int Bytes, int Run, class Squares = SumOfTerms<math::Z, true, false, Bytes, Run>>
struct SumOfAbs2 : Squares {
  static constexpr bool takes_factors = true;

  MVR_INLINE explicit SumOfAbs2(typename Squares::Room &room) : Squares(room) {}

  template <class Lane>
  MVR_INLINE void put(std::ptrdiff_t i, Lane lane, double /*term*/, const math::Z *x) {
    Squares::put(i, lane, *x);
  }
};

// Sums complex products, or their real parts. The four real products of each have lanes of their
// own until the end, which saves most of the shuffles. If Keeps, it keeps the factors of all its
// runs, and its flush() never fails.
template <class Term, bool Keeps, int Bytes, int Run, class T = typename Term::Computed,
          class Real = typename Parts<T>::Type>
class SumOfProducts : public SumInRegisters<Real, Bytes, Run, 2> {
  using Base = typename SumOfProducts::SumInRegisters;
  static constexpr bool is_complex = Parts<T>::count == 2;

 public:
  static constexpr bool takes_factors = true;
  using Factor = math::Complex<Real>;
  // To leave L1 to the vectors, it keeps as few factors as it can without cutting a site.
  static constexpr int max_length = Keeps ? detail::max_site : Base::max_length;
  static constexpr int places = Keeps ? max_length : Run;
  using Room = cpu::Room<Factor, 2 * places>;

  MVR_INLINE explicit SumOfProducts(Room &room) : first_(room.at), second_(room.at + places) {}

  MVR_INLINE void put(std::ptrdiff_t i, std::ptrdiff_t lane, T /*term*/, const Factor *factors) {
    assign(first_[Keeps ? i : lane], factors[0]);
    assign(second_[Keeps ? i : lane], factors[1]);
  }
  MVR_INLINE void put(std::ptrdiff_t /*i*/, Alone /*lane*/, T term, const Factor * /*factors*/) {
    rest_ += math::widened(term);
  }

  template <int Length>
  MVR_INLINE void end_run(std::ptrdiff_t first) {
    in_runs_ = first + Length;
    Base::template each_register<Length>([&](std::size_t k) MVR_INLINE_LAMBDA {
      typename Base::Register x, y;
      straight_.load(x, first_ + (Keeps ? first : 0), k);
      straight_.load(y, second_ + (Keeps ? first : 0), k);
#if defined(__x86_64__) && !defined(__clang__)
      if constexpr (is_complex) asm("" : "+v"(x), "+v"(y));  // or GCC loads each of them twice
#endif
      straight_.add(k, x * y);
      swap_parts(y, std::make_index_sequence<Base::Sum::lanes>());
      if constexpr (is_complex) crossed_.add(k, x * y);
    });
  }

  template <class Reducer>
  MVR_INLINE bool flush(Reducer &reducer, int /*length*/) {
    constexpr double sign = Term::is_conjugated ? 1 : -1;
    const math::Z straight = straight_.totals(), crossed = crossed_.totals();
    const math::Z total{straight.re + sign * straight.im, crossed.re - sign * crossed.im};
    // The sums of the real products may overflow where that of the terms does not.
    if (std::isfinite(total.re + total.im) && Base::add_to(reducer, term_of(total) + rest_))
      return true;
    if constexpr (Keeps) {
      for (std::ptrdiff_t i = 0; i < in_runs_; ++i) {
        const Factor x{first_[i].re, Term::is_conjugated ? -first_[i].im : first_[i].im};
        if constexpr (Base::in_float) {
          reducer.add(term_of(math::single::multiply(x, second_[i])));
        } else {
          reducer.add(term_of(x * second_[i]));
        }
      }
      reducer.add(rest_);
    }
    return Keeps;
  }

 private:
  MVR_INLINE static auto term_of(math::Z product) {
    if constexpr (is_complex) {
      return product;
    } else {
      return product.re;
    }
  }

  template <std::size_t... L>
  MVR_INLINE static void swap_parts(typename Base::Register &y,
                                    std::index_sequence<L...> /*lanes*/) {
    y = typename Base::Register{y[L ^ 1]...};
  }

  Factor *first_, *second_;
  typename Base::Sum straight_, crossed_;
  decltype(math::widened(T())) rest_{};
  std::ptrdiff_t in_runs_ = 0;
};

// Chooses the sink of a term. One whose flush() can fail needs terms that can be made again.
template <class Term, class Accumulator, bool CanRepeat, int Bytes, int Run,
          bool IsOfSite = Term::is_of_site>
struct SinkFor {
  using Type = Stored<typename Term::Value>;
};

template <class Term, class Accumulator, bool CanRepeat, int Bytes, int Run>
struct SinkFor<Term, Accumulator, CanRepeat, Bytes, Run, false> {
  using Reducer = std::decay_t<decltype(Term::in(std::declval<Accumulator &>()))>;
  using Part = typename Parts<typename Term::Computed>::Type;
  static constexpr bool is_sum = is_plain_sum<Reducer>;
  static constexpr bool is_norm =
      is_plain_squares<Reducer> || (CanRepeat && std::is_same_v<Reducer, reducers::PlainNorm>);
  using OfTerms =
      std::conditional_t<Term::is_abs2 && is_sum, SumOfAbs2<Bytes, Run>,
                         SumOfTerms<typename Term::Computed, is_norm,
                                    std::is_same_v<Part, float> && !CanRepeat, Bytes, Run>>;

  using Type =
      std::conditional_t<Term::is_product && is_sum, SumOfProducts<Term, !CanRepeat, Bytes, Run>,
                         std::conditional_t<std::is_floating_point_v<Part> && (is_sum || is_norm),
                                            OfTerms, Stored<typename Term::Value>>>;
};

}  // namespace mvr::cpu
