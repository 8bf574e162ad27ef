// How a CPU kernel reaches its arguments, which the back end has laid out as abi/cpu.hpp says.
#pragma once

#include <mvreduce/detail/abi/body.hpp>
#include <mvreduce/detail/cpu/targets.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

// Two vectors are the same or apart, so no iteration depends on another. Left alone, GCC would
// unroll a short loop whole before it tries to vectorise it, and then fail to.
#ifdef __clang__
#define MVR_INDEPENDENT_ELEMENTS _Pragma("clang loop vectorize(assume_safety)")
#define MVR_INDEPENDENT_SITES _Pragma("clang loop vectorize(assume_safety) interleave_count(1)")
#else
#define MVR_INDEPENDENT_ELEMENTS _Pragma("GCC ivdep") _Pragma("GCC unroll 4")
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

// Calls body(k) for each k below Count, without a loop.
template <class Body, std::size_t... K>
MVR_INLINE void each_of([[maybe_unused]] const Body &body, std::index_sequence<K...> /*all*/) {
  (body(K), ...);
}

// A copy of `Size` elements of a vector. They are loaded as whole registers, which clang can then
// shuffle, and stored together, so that no store comes between the loads from another vector.
template <class V, int Size, int Bytes>
struct HeldRun {
  using Value = typename V::Value;

  MVR_INLINE explicit HeldRun([[maybe_unused]] const Value *from) {
    if constexpr (V::reads) {
      constexpr std::size_t lanes = std::min<std::size_t>(Size, Bytes / sizeof(Value));
      typename VectorOf<typename Parts<Value>::Type, lanes * sizeof(Value)>::Type parts;
      each_lane([&](std::size_t i) MVR_INLINE_LAMBDA {
        const std::size_t lane = i % lanes;
        if (lane == 0) std::memcpy(&parts, from + i, sizeof parts);
        if constexpr (Parts<Value>::count == 2) {
          at[i] = {parts[2 * lane], parts[2 * lane + 1]};
        } else {
          at[i] = parts[lane];
        }
      });
    }
  }

  MVR_INLINE void store([[maybe_unused]] Value *to) const {
    if constexpr (V::writes)
      each_lane([&](std::size_t lane) MVR_INLINE_LAMBDA { assign(to[lane], at[lane]); });
  }

  template <class Body>
  MVR_INLINE static void each_lane(const Body &body) {
    each_of(body, std::make_index_sequence<Size>());
  }

  Value at[Size];
};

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
