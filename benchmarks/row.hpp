// A functor as the benchmark sees it. `mvreduce-gen --bench` writes these.
#pragma once

#include <mvreduce/context.h>

#include <array>
#include <cstdint>
#include <string>
#include <type_traits>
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
  int scan_flags = 0;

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
  int read, written;  // in how many passes
  bool is_integer;
};

template <class T>
VectorUse use_of(int read, int written) {
  return {sizeof(T), alignof(T), read, written, std::is_integral_v<T>};
}

struct NumberUse {
  std::int64_t words;
  bool is_integer;
};

template <class T>
inline constexpr NumberUse words_of{sizeof(T) / 8, std::is_integral_v<T>};

struct Row {
  std::string functor, variant;
  int site;
  std::vector<VectorUse> vectors;
  std::vector<NumberUse> coefficients, results;
  mvr_status (*call)(mvr_context *, const Operands &);
  bool is_scan = false;

  [[nodiscard]] bool writes() const {
    for (const VectorUse &use : vectors) {
      if (use.written > 0) return true;
    }
    return false;
  }

  // The least that a call must move through memory.
  [[nodiscard]] double bytes(std::int64_t n, std::int64_t count) const {
    std::int64_t each = 0;
    for (const VectorUse &use : vectors) each += n * use.element_bytes * (use.read + use.written);
    for (const NumberUse &use : coefficients) each += 8 * use.words;
    for (const NumberUse &use : results) each += 8 * use.words;
    return static_cast<double>(each) * static_cast<double>(count);
  }
};

inline std::vector<Row> &rows() {
  static std::vector<Row> all;
  return all;
}

// The first row of a name stays. A user's rows are linked first, so they replace shipped namesakes.
inline bool add_row(Row row) {
  for (const Row &other : rows()) {
    if (other.functor == row.functor && other.variant == row.variant) return false;
  }
  rows().push_back(std::move(row));
  return true;
}

}  // namespace bench
