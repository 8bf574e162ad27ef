// The library's own kernels for messages between ranks, and what their launches carry.
#pragma once

#include <mvreduce/detail/abi/cuda.hpp>

namespace mvr::cuda {

// Completes this rank's message: writes its tail, and moves the accumulators of a window to their
// places. Those of other ranks' vectors become zeros.
struct SealLaunch {
  std::uint64_t *message;    // if it is null, the kernel only advances the counter
  const std::uint64_t *own;  // null if the accumulators are in place
  MessageLayout layout;
  std::int64_t accumulator_words;
  double length, failures, signature;
  ProgressCounter counter;
};

KernelCode seal_kernel();
// Merges messages whose accumulators are real sums, with a thread for each sum.
KernelCode sums_kernel(Mode mode);

}  // namespace mvr::cuda
