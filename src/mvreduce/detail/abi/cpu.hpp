// What the back end hands to a generated CPU kernel, and what it knows of one.
#pragma once

#include <mvreduce/detail/abi/call.hpp>

#include <cstddef>
#include <cstdint>

// A loop is compiled for the baseline and for AVX2, and the loader picks one. Neither has fused
// multiply-adds, so both give the same bits. ThreadSanitizer cannot run the loader's choice, and
// a build that is told of a newer processor needs none.
#if defined(__x86_64__) && defined(__linux__) && !defined(__clang__) && \
    !defined(__SANITIZE_THREAD__) && !defined(__FP_FAST_FMA)
#define MVR_VECTORISED __attribute__((target_clones("default", "avx2")))
#else
#define MVR_VECTORISED
#endif

namespace mvr::cpu {

// The elements in hand at once, over all the vectors of a task: they and their terms stay in L1.
inline constexpr int window_elements = 512;
inline constexpr int max_task_vectors = 32;

// The elements [begin, end) of a few neighbouring vectors, to be taken `chunk` at a time.
struct Task {
  std::int64_t first_vector;
  int vectors;
  int chunk;
  std::int64_t begin, end;
  bool resumes;  // the totals are those of earlier elements, and not to be started afresh

  [[nodiscard]] int length_at(std::int64_t first) const {
    return end - first < chunk ? static_cast<int>(end - first) : chunk;
  }
};

struct Kernels {
  std::size_t totals_bytes;
  // Writes the totals of each of the task's vectors.
  void (*reduce)(const detail::Call &call, const Task &task, void *totals);
  // Merges `later` into `totals`, for `count` vectors. The indices in `later` start from 0 where
  // `shift` elements have gone before.
  void (*merge)(void *totals, const void *later, std::int64_t count, std::int64_t shift);
  // Writes the results of `count` vectors, from the totals of whole vectors.
  void (*finish)(const detail::Call &call, std::int64_t first_vector, std::int64_t count,
                 const void *totals);
};

// Room for the value of any scan.
struct Carry {
  std::uint64_t words[2];
};

// Part of a row of a scan. The steps are in bytes.
struct Stretch {
  const char *x;
  char *y;
  std::int64_t x_step, y_step, length;
  bool exclusive;
};

// A null `before` is the identity.
struct ScanKernels {
  Carry (*total)(const Stretch &stretch);
  Carry (*combine)(const Carry &earlier, const Carry &later);
  void (*scan)(const Stretch &stretch, const Carry *before);
};

}  // namespace mvr::cpu
