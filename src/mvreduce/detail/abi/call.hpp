// The seam between generated code and the library: a functor describes itself as data, and run()
// does the rest. Users' generated code links against this too.
#pragma once

#include <mvreduce/context.h>

#include <cstddef>
#include <cstdint>

namespace mvr::cpu {
struct Kernels;
struct ScanKernels;
}  // namespace mvr::cpu

namespace mvr::cuda {
struct Kernels;
struct ScanKernels;
}  // namespace mvr::cuda

namespace mvr::detail {

// The generator's limit on a functor's parameters, and on its results.
inline constexpr int max_operands = 32;

template <class T>
struct Span {
  const T *data;
  int size;

  const T &operator[](int i) const { return data[i]; }
};

struct VectorInfo {
  const char *name;
  int element_bytes;
  int alignment;
  bool written;
};

// A coefficient or a result: one 8-byte word, or two if it is complex.
struct NumberInfo {
  const char *name;
  int words;
};

struct Functor {
  const char *name;
  Span<VectorInfo> vectors;
  Span<NumberInfo> coefficients;
  Span<NumberInfo> results;
  int site;
  bool is_inner_product;  // for all pairs: it is Sum(conj(x) * y), a product of matrices
  bool uses_index;        // a term or a written value depends on an element's index
  bool finalises_with_coefficients;
  // Each points to the kernels with plain sums, which those with binned sums follow.
  const cpu::Kernels *cpu;
  const cuda::Kernels *cuda;        // null if generated without CUDA
  const cuda::Kernels *cuda_pairs;  // of the all-pairs form, with plain sums only
};

struct Scan {
  const char *name;
  int element_bytes, alignment;
  bool is_exact;  // how the elements are grouped cannot change a bit
  const cpu::ScanKernels *cpu;
  const cuda::ScanKernels *cuda;  // null if generated without CUDA
};

// A batch of vectors `stride` apart; or, if `listed`, an array of pointers to them.
struct VectorArgument {
  const void *data;
  std::int64_t inc, stride;
  bool listed;

  [[nodiscard]] const void *const *list() const { return static_cast<const void *const *>(data); }

  // The pointers that the caller gave for a batch of `count`.
  [[nodiscard]] std::int64_t pointers(std::int64_t count) const { return listed ? count : 1; }
  [[nodiscard]] const void *pointer(std::int64_t i) const { return listed ? list()[i] : data; }

  // The batch without its first `vectors`. That of a call with no elements may be null.
  [[nodiscard]] VectorArgument from(std::int64_t vectors, std::int64_t element_bytes) const {
    if (data == nullptr) return *this;
    const std::int64_t step = listed ? std::int64_t{sizeof(void *)} : stride * element_bytes;
    return {static_cast<const char *>(data) + vectors * step, inc, stride, listed};
  }
};

template <class T>
VectorArgument listed(T *const *list, std::int64_t inc) {
  return {static_cast<const void *>(list), inc, 0, true};
}

struct CoefficientArgument {
  const void *data;
  std::int64_t stride;

  // The batch without its first `vectors`.
  [[nodiscard]] CoefficientArgument from(std::int64_t vectors, int words) const {
    return {static_cast<const std::uint64_t *>(data) + vectors * stride * words, stride};
  }
};

struct Call {
  std::int64_t n, count;
  const VectorArgument *vectors;
  const CoefficientArgument *coefficients;
  void *const *results;
  // For a call that is part of a longer one.
  std::int64_t first_index = 0;
  void *totals = nullptr;  // host memory that takes each vector's accumulators, in place of results
};

struct ScanCall {
  std::int64_t n, count;
  VectorArgument x, y;
  int flags;
};

// Between m vectors x and k vectors y, with a column-major matrix of results or coefficients.
struct BlockCall {
  std::int64_t n, m, k;
  VectorArgument x, y;
  void *matrix;
  std::int64_t ld;
};

// Element 0 of a vector of the batch. Element i is inc * i further, whatever the sign of inc.
inline char *first_element(const VectorArgument &x, std::int64_t vector, std::int64_t n,
                           std::int64_t element_bytes) {
  if (n == 0) return nullptr;
  const void *lowest = x.from(vector, element_bytes).pointer(0);
  return static_cast<char *>(const_cast<void *>(lowest)) +
         (x.inc < 0 ? (1 - n) * x.inc : 0) * element_bytes;
}

// Whether, at some place in a batch of `count`, x and y have one pointer.
inline bool start_together(const VectorArgument &x, const VectorArgument &y, std::int64_t count) {
  for (std::int64_t v = 0; v < x.pointers(count); ++v) {
    if (x.pointer(v) == y.pointer(v)) return true;
  }
  return false;
}

inline bool writes(const Functor &functor) {
  for (int i = 0; i < functor.vectors.size; ++i) {
    if (functor.vectors[i].written) return true;
  }
  return false;
}

// Whether a step to the next vector is shorter than a step to the next element.
inline bool is_interleaved(const VectorArgument &x) {
  const auto size = [](std::int64_t step) { return step < 0 ? -step : step; };
  return x.stride != 0 && size(x.stride) < size(x.inc);
}

MVR_API mvr_status run(mvr_context *context, const Functor &functor, const Call &call) noexcept;
MVR_API mvr_status run_all_pairs(mvr_context *context, const Functor &functor,
                                 const BlockCall &call) noexcept;
MVR_API mvr_status run_scan(mvr_context *context, const Scan &scan, const ScanCall &call) noexcept;

}  // namespace mvr::detail
