// A reducer is the running state of one reduction. It starts at its identity, and has add(term),
// merge(later) and value(). A functor's accumulator is a struct of its reducers. Both are plain
// data, laid out alike on both back ends, so shuffles, scratch memory and messages carry them as
// words.
#pragma once

#include <mvreduce/detail/numeric/binned.hpp>
#include <mvreduce/detail/numeric/complex_functions.hpp>
#include <mvreduce/detail/numeric/extremes.hpp>
#include <mvreduce/detail/numeric/float_runs.hpp>
#include <mvreduce/detail/numeric/plain.hpp>
#include <mvreduce/detail/numeric/single.hpp>

namespace mvr::reducers {

// A Summation is how doubles are added up. Every floating sum of a functor comes from one.
struct Plain {
  using Sum = PlainSum;
  template <class T>
  using Norm = PlainNorm;
  using Variance = PlainVariance;
};

struct Binned {
  using Sum = BinnedSum;
  template <class T>
  using Norm = BinnedNorm;
  using Variance = BinnedVariance;
};

// A stand-in that records the terms of `Size` elements, so that Binned can take them all at once.
template <int Size>
struct Recorded {
  using Sum = Run<Size>;
  template <class T>
  using Norm = Run<std::is_class_v<T> ? 2 * Size : Size>;
  using Variance = Run<Size>;
};

// A stand-in for Plain during a run, in which the terms of float arithmetic are summed in float.
struct InFloat : Plain {};

// Calls body(run), which gives at most `Size` terms to each of the run's reducers, and merges the
// run into the accumulator. OutOfTurn says that the terms do not follow those taken so far.
template <int Size, bool OutOfTurn = false, template <class> class Accumulator, class Summation,
          class Body>
MVR_INLINE void in_one_run(Accumulator<Summation> &accumulator, const Body &body) {
  if constexpr (std::is_same_v<Summation, Binned>) {
    Accumulator<Recorded<Size>> run;
    body(run);
    accumulator.merge(run);
  } else if constexpr (Accumulator<Summation>::has_float_terms) {
    Accumulator<InFloat> run;
    body(run);
    accumulator.merge(run);
  } else if constexpr (OutOfTurn) {  // add() takes terms in the order of their indices
    Accumulator<Summation> alone;
    body(alone);
    accumulator.merge(alone);
  } else {
    body(accumulator);
  }
}

template <class Real>
struct ComplexSum {
  Real re, im;

  template <class T>
  MVR_INLINE void add(math::Complex<T> term) {
    re.add(term.re);
    im.add(term.im);
  }
  template <class Later>
  MVR_INLINE void merge(const ComplexSum<Later> &later) {
    re.merge(later.re);
    im.merge(later.im);
  }
  [[nodiscard]] MVR_INLINE math::Z value() const { return {re.value(), im.value()}; }
};

// The sum of squares, or if Root the Euclidean norm, of terms whose squares a double can hold.
template <class Real, bool Root>
struct Squares {
  Real squares;

  template <class T>
  MVR_INLINE void add(T term) {
    if constexpr (std::is_same_v<Real, FloatSquares>) {
      squares.add(term);
    } else {
      squares.add(math::abs2(math::widened(term)));
    }
  }
  template <class Later>
  MVR_INLINE void merge(const Squares<Later, Root> &later) {
    squares.merge(later.squares);
  }
  [[nodiscard]] MVR_INLINE double value() const {
    return Root ? math::sqrt(squares.value()) : squares.value();
  }
};

// A sum of integers that cannot overflow, for their mean.
struct WideSum {
  std::uint64_t low = 0;
  std::int64_t high = 0;

  MVR_INLINE void add(math::Int128 term) {
    term += math::joined(high, low);
    low = static_cast<std::uint64_t>(term);
    high = static_cast<std::int64_t>(term >> 64);
  }
  MVR_INLINE void merge(const WideSum &later) { add(math::joined(later.high, later.low)); }
  [[nodiscard]] MVR_INLINE double value() const { return math::to_double(math::joined(high, low)); }
};

// A user's associative combiner.
template <class Combiner>
struct Combined {
  using T = decltype(Combiner::identity());

  T combined = Combiner::identity();

  MVR_INLINE void add(T term) { combined = Combiner::combine(combined, term); }
  MVR_INLINE void merge(const Combined &later) { add(later.combined); }
  [[nodiscard]] MVR_INLINE T value() const { return combined; }
};

// A scan's running value, as an accumulator that ranks can merge.
template <class Operator>
struct Running : Combined<Operator> {
  MVR_INLINE void shift(std::int64_t /*elements*/) {}
};

template <class Scalars, class Sum, int Reals>
struct WithArray : Scalars {
  Sum sums[Reals];

  MVR_INLINE void merge(const WithArray &later) {
    Scalars::merge(later);
    for (int i = 0; i < Reals; ++i) sums[i].merge(later.sums[i]);
  }
};

// A functor's scalar reducers, and the real sums that make up its sums of arrays, if it has any.
template <class Scalars, class Sum, int Reals>
using Accumulator = std::conditional_t<Reals == 0, Scalars, WithArray<Scalars, Sum, Reals>>;

// Writes a term of the sums of arrays, whose real numbers lie `step` apart.
MVR_INLINE void put_parts(double *array, std::int64_t step, int position, double term) {
  array[position * step] = term;
}
MVR_INLINE void put_parts(double *array, std::int64_t step, int position, math::Z term) {
  array[position * step] = term.re;
  array[(position + 1) * step] = term.im;
}

// Makes a result of the values of consecutive sums of arrays.
template <class T, int Entries>
MVR_INLINE void take_parts(const double *sums, T (&result)[Entries]) {
  MVR_UNROLLED_BY(Entries <= 16 ? Entries : 1)  // a few may be in registers
  for (int i = 0; i < Entries; ++i) {
    if constexpr (std::is_class_v<T>) {
      result[i] = math::canonical(math::Z{sums[0], sums[1]});
    } else {
      result[i] = math::canonical(sums[0]);
    }
    sums += sizeof(T) / sizeof(double);
  }
}

template <class T, class... Factors>
MVR_INLINE void put_factors(T *to, Factors... factors) {
  if (to != nullptr) ((*to++ = factors), ...);
}

// Gives a reducer the term that has this position in its run.
template <class Reducer, class... Term>
MVR_INLINE void put(Reducer &reducer, int /*position*/, Term... term) {
  reducer.add(term...);
}
template <int Size, class T>
MVR_INLINE void put(Run<Size> &run, int position, T term) {
  run.put(position, term);
}
template <int Size, class T>
MVR_INLINE void put(ComplexSum<Run<Size>> &sum, int position, math::Complex<T> term) {
  sum.re.put(position, term.re);
  sum.im.put(position, term.im);
}
template <int Size, bool Root, class T>
MVR_INLINE void put(Squares<Run<Size>, Root> &sum, int position, T term) {
  sum.squares.put(position, math::abs2(math::widened(term)));
}

// What sums the parts of terms of type T: `ForFloats` in a run of floats, or else Summation's own.
template <class T, class Summation, class ForFloats>
using RealSum = std::conditional_t<std::is_same_v<Summation, InFloat> &&
                                       (std::is_same_v<T, float> || std::is_same_v<T, math::C>),
                                   ForFloats, typename Summation::Sum>;

template <class T, class Summation, class Real = RealSum<T, Summation, FloatSum>>
using Sum = std::conditional_t<std::is_integral_v<T>, RunningSum<T>,
                               std::conditional_t<std::is_class_v<T>, ComplexSum<Real>, Real>>;
template <class T, class Summation>
using Total = std::conditional_t<std::is_integral_v<T>, WideSum, Sum<T, Summation>>;
template <class T, class Summation>
using Norm = typename Summation::template Norm<T>;
template <class T, class Summation>
using UnscaledNorm = Squares<RealSum<T, Summation, FloatSquares>, true>;
template <class T, class Summation>
using SumOfSquares = Squares<RealSum<T, Summation, FloatSquares>, false>;
template <class T, class Summation>
using Variance = typename Summation::Variance;

}  // namespace mvr::reducers
