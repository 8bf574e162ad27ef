// How the accumulators of a reduction across ranks are numbered, and where their results go.
#pragma once

#include <mvreduce/portability.hpp>

namespace mvr::detail {

// The part of a global batch that a rank holds: `count` of its `total` vectors, from `first` on.
// Each vector has `inner` consecutive accumulators. With runs the vectors are slices, and all this
// repeats for each field. A call without a window counts as one vector that has all the
// accumulators.
struct Window {
  std::int64_t first = 0, count = 1, total = 1, inner = 1;

  [[nodiscard]] MVR_INLINE bool is_whole() const { return count == total; }
  [[nodiscard]] MVR_INLINE bool holds(std::int64_t vector) const {
    return vector >= first && vector - first < count;
  }
  [[nodiscard]] MVR_INLINE std::int64_t vector_of(std::int64_t accumulator) const {
    return total == 1 ? 0 : accumulator / inner % total;
  }

  // A rank's kernels write its own accumulators one after the other. These say how many it has, and
  // which of them a global one is.
  [[nodiscard]] MVR_INLINE std::int64_t own_share(std::int64_t accumulators) const {
    return accumulators / total * count;
  }
  [[nodiscard]] MVR_INLINE std::int64_t own_number(std::int64_t accumulator) const {
    return accumulator - accumulator / inner / total * (total - count) * inner - first * inner;
  }
};

// Results that are a batch of column-major matrices. With 0 rows they lie one after the other.
struct Placement {
  std::int64_t rows = 0, columns = 0, ld = 0, batch_stride = 0;

  MVR_INLINE static Placement of(std::int64_t rows, std::int64_t columns, std::int64_t ld,
                                 std::int64_t batch = 1, std::int64_t batch_stride = 0) {
    const bool has_gaps =
        (columns > 1 && ld != rows) || (batch > 1 && batch_stride != rows * columns);
    return has_gaps ? Placement{rows, columns, columns > 1 ? ld : rows, batch_stride} : Placement{};
  }

  [[nodiscard]] MVR_INLINE bool is_dense() const { return rows == 0; }
  [[nodiscard]] MVR_INLINE std::int64_t at(std::int64_t result) const {
    if (is_dense()) return result;
    const std::int64_t column = result / rows, matrix = column / columns;
    return result - column * rows + (column - matrix * columns) * ld + matrix * batch_stride;
  }
};

}  // namespace mvr::detail
