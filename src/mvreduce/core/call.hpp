// The seam between generated code and the library: a functor describes itself as data, and run()
// does the rest. Users' generated code links against this too.
#pragma once

#include <mvreduce/context.h>

#include <cstddef>
#include <cstdint>

namespace mvr::cpu {
struct Kernels;
}

namespace mvr::cuda {
struct Kernels;
}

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
  const cpu::Kernels *cpu;
  const cuda::Kernels *cuda;  // null if generated without CUDA
};

struct VectorArgument {
  const void *data;
  std::int64_t inc, stride;
};

struct CoefficientArgument {
  const void *data;
  std::int64_t stride;
};

struct Call {
  std::int64_t n, count;
  const VectorArgument *vectors;
  const CoefficientArgument *coefficients;
  void *const *results;
};

// Element 0 of a vector of the batch. Element i is inc * i further, whatever the sign of inc.
inline char *first_element(const VectorArgument &x, std::int64_t vector, std::int64_t n,
                           std::int64_t element_bytes) {
  if (n == 0) return nullptr;
  const std::int64_t offset = vector * x.stride + (x.inc < 0 ? (1 - n) * x.inc : 0);
  return static_cast<char *>(const_cast<void *>(x.data)) + offset * element_bytes;
}

// Whether a step to the next vector is shorter than a step to the next element.
inline bool is_interleaved(const VectorArgument &x) {
  const auto size = [](std::int64_t step) { return step < 0 ? -step : step; };
  return x.stride != 0 && size(x.stride) < size(x.inc);
}

MVR_API mvr_status run(mvr_context *context, const Functor &functor, const Call &call) noexcept;

}  // namespace mvr::detail
