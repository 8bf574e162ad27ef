// What a generated CPU kernel is made of.
#pragma once

#include <mvreduce/detail/cpu/sinks.hpp>
#include <mvreduce/detail/abi/cpu.hpp>

#include <cstddef>
#include <cstdint>
#include <new>

// Two vectors are the same or apart, so no iteration depends on another. Left alone, GCC would
// unroll a run whole before it tries to vectorise, and then fail to.
#ifdef __clang__
#define MVR_INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#else
#define MVR_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep") _Pragma("GCC unroll 4")
#endif

namespace mvr::cpu {

// Copies between a task's strided vectors and a buffer that holds `task.chunk` elements of each.
MVR_API void gather(const detail::VectorArgument &x, std::int64_t n, int element_bytes,
                    const Task &task, std::int64_t first, void *buffer) noexcept;
MVR_API void scatter(const detail::VectorArgument &x, std::int64_t n, int element_bytes,
                     const Task &task, std::int64_t first, const void *buffer) noexcept;

// A contiguous view of the current chunk of each of a task's vectors.
template <class T>
class Window {
 public:
  Window(const detail::Call &call, int position, const Task &task)
      : x_(call.vectors[position]), n_(call.n), task_(task) {}

  void load(std::int64_t first) {
    if (x_.inc != 1) gather(x_, n_, sizeof(T), task_, first, buffer_);
  }
  void store(std::int64_t first) const {
    if (x_.inc != 1) scatter(x_, n_, sizeof(T), task_, first, buffer_);
  }

  [[nodiscard]] MVR_INLINE char *origin(int v) const {
    return detail::first_element(x_, task_.first_vector + v, n_, sizeof(T));
  }
  [[nodiscard]] MVR_INLINE T *at(int v, std::int64_t first) {
    return x_.inc == 1 ? reinterpret_cast<T *>(origin(v)) + first
                       : buffer_ + std::ptrdiff_t{v} * task_.chunk;
  }

 private:
  const detail::VectorArgument x_;
  const std::int64_t n_;
  const Task &task_;
  alignas(64) T buffer_[window_elements];
};

// Asks for as much memory, a little further on, as `length` elements take.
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
  for (std::ptrdiff_t i = first; i < length; ++i) body(i, Leftover{});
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

template <class Totals>
Totals *start(void *memory, const Task &task) {
  auto *totals = static_cast<Totals *>(memory);
  for (int v = 0; !task.resumes && v < task.vectors; ++v) new (totals + v) Totals();
  return totals;
}

template <class Totals>
void merge(void *totals, const void *later, std::int64_t count, std::int64_t shift) {
  for (std::int64_t v = 0; v < count; ++v) {
    Totals shifted = static_cast<const Totals *>(later)[v];
    shifted.shift(shift);
    static_cast<Totals *>(totals)[v].merge(shifted);
  }
}

}  // namespace mvr::cpu
