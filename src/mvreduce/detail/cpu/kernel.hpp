// What a generated CPU kernel is made of.
#pragma once

#include <mvreduce/detail/abi/cpu.hpp>
#include <mvreduce/detail/cpu/sinks.hpp>
#include <mvreduce/detail/cpu/site_buffer.hpp>
#include <mvreduce/detail/cpu/staging_buffer.hpp>
#include <mvreduce/detail/cpu/vectorised.hpp>

#include <cstddef>
#include <cstdint>
#include <new>

// Two vectors are the same or apart, so no iteration depends on another. Left alone, GCC would
// unroll a run whole before it tries to vectorise, and then fail to.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"  // not every functor can be vectorised
#define MVR_INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#else
#define MVR_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep") _Pragma("GCC unroll 4")
#endif

namespace mvr::cpu {

// Prefetches a stretch as long as these elements, from a little further on in the vector.
template <class T>
MVR_INLINE void prefetch_beyond(const T *elements, int length) {
  constexpr std::uintptr_t line = 64, ahead = 2048;
  for (std::uintptr_t offset = 0; offset < length * sizeof(T); offset += line) {
    const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(elements) + offset + ahead;
    __builtin_prefetch(
        reinterpret_cast<const void *>(address));  // NOLINT(performance-no-int-to-ptr)
  }
}

// Calls body(i, lane) for each i below `length`, and prefetches for `read`.
template <class Body, class... T>
MVR_INLINE void each_element(int length, const Body &body, const T *...read) {
  std::ptrdiff_t first = 0;
  for (; first + run_elements <= length; first += run_elements) {
    (prefetch_beyond(read + first, run_elements), ...);
    MVR_INDEPENDENT_ITERATIONS
    for (std::ptrdiff_t lane = 0; lane < run_elements; ++lane) body(first + lane, lane);
  }
  (prefetch_beyond(read + first, length - static_cast<int>(first)), ...);
  for (std::ptrdiff_t i = first; i < length; ++i) {
    asm("" : "+r"(i));  // so that the compiler spends no time or space on vectorising these few
    body(i, Leftover{});
  }
}

// The same for a body that depends on what it did for earlier elements.
template <class Body, class... T>
MVR_INLINE void each_in_turn(int length, const Body &body, const T *...read) {
  (prefetch_beyond(read, length), ...);
  for (std::ptrdiff_t i = 0; i < length; ++i) body(i, Leftover{});
}

template <class T>
MVR_INLINE T coefficient(const detail::Call &call, int position, std::int64_t vector) {
  const detail::CoefficientArgument &argument = call.coefficients[position];
  return static_cast<const T *>(argument.data)[vector * argument.stride];
}

template <class T>
void write_result(const detail::Call &call, int position, std::int64_t vector, T value) {
  static_cast<T *>(call.results[position])[vector] = math::canonical(value);
}

// The task's accumulators, one for each of its vectors.
template <class Accumulator>
Accumulator *start(void *memory, const Task &task) {
  auto *accumulators = static_cast<Accumulator *>(memory);
  for (int v = 0; !task.resumes && v < task.vectors; ++v) new (accumulators + v) Accumulator();
  return accumulators;
}

// AccumulatorInfo::reset.
template <class Accumulator>
void reset(void *accumulators, std::int64_t count) {
  for (std::int64_t v = 0; v < count; ++v)
    new (static_cast<Accumulator *>(accumulators) + v) Accumulator();
}

// AccumulatorInfo::merge.
template <class Accumulator>
void merge(void *earlier, const void *later, std::int64_t count, std::int64_t shift) {
  for (std::int64_t v = 0; v < count; ++v) {
    Accumulator shifted = static_cast<const Accumulator *>(later)[v];
    shifted.shift(shift);
    static_cast<Accumulator *>(earlier)[v].merge(shifted);
  }
}

}  // namespace mvr::cpu
