// Where the terms of one chunk go on their way to a reducer, so that the loop that makes them has
// no dependence from one element to the next.
//
// Elements come in runs, each of which fills whole registers, and the last few come one by one. A
// sink has put(i, lane, term) for element i of the chunk, end_run<length>(), and flush().
#pragma once

#include <mvreduce/detail/cpu/accessors.hpp>
#include <mvreduce/detail/cpu/accumulate.hpp>
#include <mvreduce/detail/numeric/integers.hpp>

#include <algorithm>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace mvr::cpu {

// The lane of an element that is in no run.
struct Alone {};

// Keeps the terms, for the reducer to take all at once.
template <class T, int Capacity = chunk_elements>
struct Stored {
  static constexpr int max_length = Capacity;
  alignas(64) T terms[Capacity];

  MVR_INLINE Stored() {}  // The default constructor would let Stored() zero the terms.

  template <class Lane>
  MVR_INLINE void put(std::ptrdiff_t i, Lane /*lane*/, T term) {
    assign(terms[i], term);
  }
  template <int Length>
  MVR_INLINE void end_run() {}

  // An ArgExtreme is also told the index of the first term.
  template <class Reducer, class... Index>
  MVR_INLINE bool flush(Reducer &reducer, int length, Index... first) {
    accumulate(reducer, terms, length, first...);
    return true;
  }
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

// Calls body(k) for each k below Count, without a loop.
template <class Body, std::size_t... K>
MVR_INLINE void each_of([[maybe_unused]] const Body &body, std::index_sequence<K...> /*all*/) {
  (body(K), ...);
}

// What the sinks below share. They take terms of type T in runs of up to `Run`, each of which has
// `Numbers` real numbers, and sum them in Reals.
template <class T, class Real, int Bytes, int Run, int Numbers, int MaxChains>
struct SumInRegisters {
  static constexpr bool in_float = std::is_same_v<Real, float>;
  static constexpr int chains =
      detail::minimum<int>(Run * Numbers * int{sizeof(Real)} / Bytes, MaxChains);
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

// Sums the terms, or if Squared the squares of their real numbers.
template <class T, class Real, bool Squared, int Bytes, int Run>
class SumOfTerms
    : public SumInRegisters<T, Real, Bytes, Run, Parts<T>::count, detail::tuning::cpu::chains> {
  using Base = typename SumOfTerms::SumInRegisters;

 public:
  MVR_INLINE SumOfTerms() {}

  MVR_INLINE void put(std::ptrdiff_t /*i*/, std::ptrdiff_t lane, T term) {
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12
    // GCC turns a loop that only copies into a memcpy, and makes that in pieces of 16 bytes. The
    // wider load in end_run() would stall on those, and a plain sum take twenty times as long.
    if constexpr (Parts<T>::count == 1) term = __builtin_assoc_barrier(term);
#endif
    assign(terms_[lane], term);
  }
  MVR_INLINE void put(std::ptrdiff_t /*i*/, Alone /*lane*/, T term) {
    if constexpr (Squared) {
      rest_ += math::abs2(math::widened(term));
    } else {
      rest_ += math::widened(term);
    }
  }

  template <int Length>
  MVR_INLINE void end_run() {
    Base::template each_register<Length>([&](std::size_t k) MVR_INLINE_LAMBDA {
      typename Base::Register x;
      sum_.load(x, terms_, k);
      sum_.add(k, Squared ? x * x : x);
    });
  }

  template <class Reducer>
  MVR_INLINE bool flush(Reducer &reducer, int /*length*/) {
    const math::Z totals = sum_.totals();
    if constexpr (std::is_class_v<decltype(rest_)>) {
      return Base::add_to(reducer, totals + rest_);
    } else {
      const double total = totals.re + totals.im + rest_;
      // Squares that have underflowed must be too small to count.
      if (Squared && Base::in_float && !(total > 0x1p-80)) return false;
      if constexpr (std::is_same_v<Reducer, reducers::PlainNorm>) {
        return reducer.add_squares(total);
      } else if constexpr (Squared) {
        return Base::add_to(reducer.squares, total);
      } else {
        return Base::add_to(reducer, total);
      }
    }
  }

 private:
  alignas(Bytes) T terms_[Run];
  typename Base::Sum sum_;
  std::conditional_t<Squared, double, decltype(math::widened(T()))> rest_{};
};

// Sums complex products, or their real parts. The four real products of each have lanes of their
// own until the end, which saves most of the shuffles.
template <class T, bool IsConjugated, int Bytes, int Run, class Real = typename Parts<T>::Type>
class SumOfProducts
    : public SumInRegisters<T, Real, Bytes, Run, 2, detail::tuning::cpu::chains / Parts<T>::count> {
  using Base = typename SumOfProducts::SumInRegisters;
  static constexpr bool is_complex = Parts<T>::count == 2;

 public:
  using Factor = math::Complex<Real>;

  MVR_INLINE SumOfProducts() {}

  MVR_INLINE void put_factors(std::ptrdiff_t lane, const Factor *factors) {
    assign(first_[lane], factors[0]);
    assign(second_[lane], factors[1]);
  }
  MVR_INLINE void put(std::ptrdiff_t /*i*/, std::ptrdiff_t /*lane*/, T /*term*/) {}
  MVR_INLINE void put(std::ptrdiff_t /*i*/, Alone /*lane*/, T term) {
    rest_ += math::widened(term);
  }

  template <int Length>
  MVR_INLINE void end_run() {
    Base::template each_register<Length>([&](std::size_t k) MVR_INLINE_LAMBDA {
      typename Base::Register x, y;
      straight_.load(x, first_, k);
      straight_.load(y, second_, k);
      straight_.add(k, x * y);
      swap_parts(y, std::make_index_sequence<Base::Sum::lanes>());
      if constexpr (is_complex) crossed_.add(k, x * y);
    });
  }

  template <class Reducer>
  MVR_INLINE bool flush(Reducer &reducer, int /*length*/) {
    constexpr double sign = IsConjugated ? 1 : -1;
    const math::Z straight = straight_.totals(), crossed = crossed_.totals();
    const math::Z total{straight.re + sign * straight.im, crossed.re - sign * crossed.im};
    // The sums of the real products may overflow where that of the terms does not.
    if (!std::isfinite(total.re + total.im)) return false;
    if constexpr (is_complex) {
      return Base::add_to(reducer, total + rest_);
    } else {
      return Base::add_to(reducer, total.re + rest_);
    }
  }

 private:
  template <std::size_t... L>
  MVR_INLINE static void swap_parts(typename Base::Register &y,
                                    std::index_sequence<L...> /*lanes*/) {
    y = typename Base::Register{y[L ^ 1]...};
  }

  alignas(Bytes) Factor first_[Run], second_[Run];
  typename Base::Sum straight_, crossed_;
  decltype(math::widened(T())) rest_{};
};

// Also keeps the terms of a sum in float, where they cannot be made again if its flush() fails.
template <class T, class Sum>
class WithCopy {
 public:
  static constexpr int max_length = Sum::max_length;

  MVR_INLINE WithCopy() {}

  template <class Lane>
  MVR_INLINE void put(std::ptrdiff_t i, Lane lane, T term) {
    assign(copy_[i], term);
    sum_.put(i, lane, term);
  }
  template <int Length>
  MVR_INLINE void end_run() {
    sum_.template end_run<Length>();
  }

  template <class Reducer>
  MVR_INLINE bool flush(Reducer &reducer, int length) {
    if (!sum_.flush(reducer, length)) {
      for (int i = 0; i < length; ++i) reducer.add(math::widened(copy_[i]));
    }
    return true;
  }

 private:
  Sum sum_;
  alignas(64) T copy_[max_length];
};

template <class Reducer>
inline constexpr bool is_plain_sum =
    std::is_same_v<Reducer, reducers::PlainSum> ||
    std::is_same_v<Reducer, reducers::ComplexSum<reducers::PlainSum>>;
template <class Reducer>
inline constexpr bool is_plain_squares =
    std::is_same_v<Reducer, reducers::Squares<reducers::PlainSum, false>> ||
    std::is_same_v<Reducer, reducers::Squares<reducers::PlainSum, true>>;

// The sink of a term. One whose flush() can fail needs terms that can be made again.
template <class Term, class Reducer, bool CanRepeat, int Bytes, int Run>
MVR_INLINE auto sink_for() {
  using T = typename Term::Computed;
  using Part = typename Parts<T>::Type;
  constexpr bool is_norm = CanRepeat && std::is_same_v<Reducer, reducers::PlainNorm>;
  if constexpr (CanRepeat && Term::is_product && is_plain_sum<Reducer>) {
    return SumOfProducts<T, Term::is_conjugated, Bytes, Run>();
  } else if constexpr (std::is_floating_point_v<Part> &&
                       (is_plain_sum<Reducer> || is_plain_squares<Reducer> || is_norm)) {
    using Sum = SumOfTerms<T, Part, !is_plain_sum<Reducer>, Bytes, Run>;
    return std::conditional_t<Sum::in_float && !CanRepeat, WithCopy<T, Sum>, Sum>();
  } else {
    return Stored<typename Term::Value>();
  }
}

template <class Sink, class = void>
inline constexpr bool takes_factors = false;
template <class Sink>
inline constexpr bool takes_factors<Sink, std::void_t<typename Sink::Factor>> = true;

}  // namespace mvr::cpu
