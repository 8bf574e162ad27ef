// What both back ends need to know of calls on two sets of vectors.
#pragma once

#include <mvreduce/detail/abi/descriptor.hpp>
#include <mvreduce/detail/numeric/complex.hpp>

#include <algorithm>
#include <cstdint>

namespace mvr::detail {

// The most vectors x that one pass of block_axpy adds to y, and that one launch takes.
inline constexpr std::int64_t panel_side = 1 << 15;

// The body of a functor's block form, once its version has been checked.
void run_pairs(const char *function, const mvr_context &context, const Functor &functor,
               const BlockCall &call);

// Calls body(T{}) with the type of the vectors' elements.
template <class Body>
auto with_element_type(const VectorInfo &info, const Body &body) {
  if (info.element_bytes == info.alignment) {
    return info.alignment == sizeof(float) ? body(float{}) : body(double{});
  }
  return info.alignment == sizeof(float) ? body(math::C{}) : body(math::Z{});
}

inline int words_of_number(const VectorInfo &info) { return info.element_bytes / info.alignment; }

inline bool is_one_set(const BlockCall &call) {
  const VectorArgument &x = call.x, &y = call.y;
  if (call.n == 0 || call.m != call.k || x.inc != y.inc) return false;
  if (x.listed) return std::equal(x.list(), x.list() + call.m, y.list());
  return x.data == y.data && (x.stride == y.stride || call.m == 1);
}

// The part of a call that starts at x_i and y_j, and has at most `rows` and `columns`.
inline BlockCall panel(const BlockCall &call, const VectorInfo &info, int words, std::int64_t i,
                       std::int64_t j, std::int64_t rows, std::int64_t columns) {
  return {call.n,
          std::min(rows, call.m - i),
          std::min(columns, call.k - j),
          call.x.from(i, info.element_bytes),
          call.y.from(j, info.element_bytes),
          static_cast<std::uint64_t *>(call.matrix) + (i + j * call.ld) * words,
          call.ld};
}

// Fills the lower triangle of a matrix in host memory from the upper.
inline void make_hermitian(const BlockCall &call, int words) {
  const auto entry = [&](std::int64_t i, std::int64_t j) {
    return static_cast<double *>(call.matrix) + (i + j * call.ld) * words;
  };
  for (std::int64_t j = 0; j < call.k; ++j) {
    for (std::int64_t i = j; i < call.m; ++i) {
      entry(i, j)[0] = entry(j, i)[0];
      if (words == 2) entry(i, j)[1] = i == j ? 0 : -entry(j, i)[1];
    }
  }
}

}  // namespace mvr::detail
