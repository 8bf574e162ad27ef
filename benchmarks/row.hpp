// A functor as the benchmark sees it. `mvreduce-gen --bench` writes these.
#pragma once

#include <mvreduce/context.h>

#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace bench {

// The arguments of one call. All vectors have one layout, and all coefficients one array.
struct Operands {
  std::int64_t n, count, inc, stride;
  std::array<void *, 32> vectors;
  const void *coefficients;
  std::array<void *, 32> results;
  bool listed = false;

  // The vectors at a position as a list, valid until the next for that position.
  template <class T, int Position>
  [[nodiscard]] T *const *list() const {
    static std::vector<T *> pointers;
    pointers.resize(count);
    for (std::int64_t v = 0; v < count; ++v)
      pointers[v] = static_cast<T *>(vectors[Position]) + v * stride;
    return pointers.data();
  }
};

struct VectorUse {
  int element_bytes, part_bytes;
  bool read, written;
};

struct Row {
  std::string functor;
  char variant;
  int site;
  std::vector<VectorUse> vectors;
  std::vector<int> coefficient_words, result_words;
  mvr_status (*call)(mvr_context *, const Operands &);

  [[nodiscard]] bool writes() const {
    for (const VectorUse &use : vectors) {
      if (use.written) return true;
    }
    return false;
  }

  // The least that a call must move through memory.
  [[nodiscard]] double bytes(std::int64_t n, std::int64_t count) const {
    std::int64_t each = 0;
    for (const VectorUse &use : vectors) each += n * use.element_bytes * (use.read + use.written);
    for (const std::int64_t words : coefficient_words) each += 8 * words;
    for (const std::int64_t words : result_words) each += 8 * words;
    return static_cast<double>(each) * static_cast<double>(count);
  }
};

inline std::vector<Row> &rows() {
  static std::vector<Row> all;
  return all;
}

inline bool add_row(Row row) {
  rows().push_back(std::move(row));
  return true;
}

}  // namespace bench
