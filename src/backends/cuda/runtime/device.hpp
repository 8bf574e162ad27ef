// A stream of one device, and the launches on it.
#pragma once

#include <backends/cuda/runtime/driver.hpp>
#include <backends/cuda/runtime/resources.hpp>
#include <mvreduce/detail/abi/cuda.hpp>

#include <map>
#include <utility>

namespace mvr::cuda {

struct LoadedKernel {
  CUfunction function;
  int blocks_per_multiprocessor;
  bool may_start_early;  // it was compiled with the wait that this needs
};

class Device {
 public:
  explicit Device(cudaStream_t stream);

  // Moves to another stream, behind the work on this one.
  void set_stream(cudaStream_t next);

  // Loads a kernel at its first use.
  const LoadedKernel &load(const KernelCode &code);
  void launch(const LoadedKernel &kernel, dim3 grid, unsigned threads, void **parameters) const;

  // Whether a kernel can reach `pointer`. Memory of another device is refused.
  bool holds(const char *name, const void *pointer) const;
  // Refuses to go on if the stream is being captured. The message ends with `name` and `why`.
  void refuse_capture(const char *why, const char *name = "") const;
  void synchronize() const;

  cudaStream_t stream;
  CUcontext context = nullptr;
  int multiprocessors = 0;

 private:
  void check_device_of(cudaStream_t given) const;
  [[noreturn]] void report_missing_code(cudaError_t error) const;

  int ordinal_ = 0;
  Event handover_;
  std::map<std::pair<std::uintptr_t, const void *>, LoadedKernel> kernels_;
};

}  // namespace mvr::cuda
