// How a CPU kernel reaches its arguments, which the back end has laid out as abi/cpu.hpp says.
#pragma once

#include <mvreduce/detail/abi/body.hpp>
#include <mvreduce/detail/cpu/targets.hpp>

#include <cstddef>
#include <cstdint>

// Two vectors are the same or apart, so no iteration depends on another. Left alone, a compiler
// would unroll a short loop whole before it tries to vectorise it, and then fail to. Only clang
// copes, if the loop writes no vector, and that is how it keeps sums in registers.
#ifdef __clang__
#define MVR_INDEPENDENT_READS _Pragma("clang loop vectorize(assume_safety)")
// clang cannot vectorise a loop over the factors of products, but does well with its statements.
#define MVR_INDEPENDENT_FACTORS _Pragma("clang loop unroll(full)")
#define MVR_INDEPENDENT_WRITES(lanes, registers)                        \
  MVR_PRAGMA(clang loop vectorize(assume_safety) vectorize_width(lanes) \
                 interleave_count(registers) unroll(disable))
#define MVR_INDEPENDENT_SITES _Pragma("clang loop vectorize(assume_safety) interleave_count(1)")
#else
#define MVR_INDEPENDENT_READS _Pragma("GCC ivdep") _Pragma("GCC unroll 4")
#define MVR_INDEPENDENT_FACTORS MVR_INDEPENDENT_READS
#define MVR_INDEPENDENT_WRITES(lanes, registers) MVR_INDEPENDENT_READS
#define MVR_INDEPENDENT_SITES _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#endif

namespace mvr::cpu {

// The real numbers of a T, which may be complex.
template <class T, class = void>
struct Parts {
  using Type = T;
  static constexpr int count = 1;
};
template <class T>
struct Parts<T, std::void_t<decltype(T::re)>> {
  using Type = decltype(T::re);
  static constexpr int count = 2;
};

// GCC vectorises a copy of the parts, but not of the whole.
template <class T>
MVR_INLINE void assign(T &to, const T &value) {
  if constexpr (Parts<T>::count == 2) {
    to.re = value.re;
    to.im = value.im;
  } else {
    to = value;
  }
}

// The components of one site whose real numbers are split, and lie `Step` apart.
template <class T, int Step>
struct SplitSite {
  using Part = typename Parts<T>::Type;

  struct Component {
    Part *at;

    MVR_INLINE operator T() const {
      if constexpr (Parts<T>::count == 2) {
        return {at[0], at[Step]};
      } else {
        return at[0];
      }
    }
    MVR_INLINE void operator=(
        const T &value) const {  // NOLINT(misc-unconventional-assign-operator)
      if constexpr (Parts<T>::count == 2) {
        at[0] = value.re;
        at[Step] = value.im;
      } else {
        at[0] = value;
      }
    }
  };

  MVR_INLINE Component operator[](std::ptrdiff_t c) const {
    return {first + c * Parts<T>::count * Step};
  }

  Part *first;
};

// All of K's coefficients, for one vector of the batch.
template <class K>
MVR_INLINE typename K::Coefficients coefficients_of(const detail::CoefficientArgument *arguments,
                                                    std::int64_t vector) {
  typename K::Coefficients coefficients;
  coefficients.each([&](auto at, auto &value) MVR_INLINE_LAMBDA {
    const detail::CoefficientArgument &argument = arguments[decltype(at)::position];
    assign(value, static_cast<const std::decay_t<decltype(value)> *>(
                      argument.data)[vector * argument.stride]);
  });
  return coefficients;
}

// It has noted which of the vectors are the same.
template <class K>
MVR_INLINE typename K::At with_aliases(const Rows &rows) {
  typename K::At at{};
  K::find_aliases(at, [&](auto x, auto y) MVR_INLINE_LAMBDA {
    return rows.vectors[decltype(x)::position].origin == rows.vectors[decltype(y)::position].origin;
  });
  return at;
}

}  // namespace mvr::cpu
