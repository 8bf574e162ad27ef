// What the CPU back end hands to a generated kernel, and what it knows of one.
#pragma once

#include <mvreduce/detail/abi/call.hpp>
#include <mvreduce/detail/abi/tuning.hpp>

#include <cstdint>

namespace mvr::cpu {

inline constexpr int chunk_elements = detail::tuning::cpu::chunk_elements;
inline constexpr int max_task_vectors = 32;

// The elements [begin, end) of a few neighbouring vectors, to be taken `chunk` at a time.
struct Task {
  std::int64_t first_vector;
  int vectors;
  int chunk;
  std::int64_t begin, end;
  bool resumes;  // the accumulators already hold earlier elements, and are not to be reset

  [[nodiscard]] int length_at(std::int64_t first) const {
    return end - first < chunk ? static_cast<int>(end - first) : chunk;
  }
};

struct Kernel {
  detail::KernelKey key;
  // Does the task, and leaves an accumulator for each of its vectors.
  void (*run)(const detail::Call &call, const Task &task, void *accumulators);
};

// Large enough for the value of any scan.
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
