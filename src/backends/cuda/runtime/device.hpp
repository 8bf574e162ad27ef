// The card that a context belongs to: the memory that it can reach, and the kernels loaded on it.
#pragma once

#include <backends/cuda/runtime/driver.hpp>
#include <mvreduce/detail/abi/cuda.hpp>

#include <map>
#include <utility>

namespace mvr::cuda {

struct LoadedKernel {
  CUfunction function;
  int blocks_per_multiprocessor;
  int static_shared_bytes;   // of a block, with what the driver adds
  int dynamic_shared_bytes;  // the most that a block may ask for
  bool may_start_early;      // it was compiled with the wait that this needs
};

class Device {
 public:
  // The current one.
  Device();

  // Loads a kernel at its first use. If `sharing` is not 0, that many of its blocks are to divide
  // all of a multiprocessor's shared memory between them. Otherwise each has `shared_bytes` of it.
  const LoadedKernel &load(const KernelCode &code, int sharing = 0, int threads = block_threads,
                           int shared_bytes = 0);

  // Splits L1 so that `blocks` of the kernel, with this much dynamic shared memory, fit on a
  // multiprocessor. The rest stays a cache.
  void set_carveout(const LoadedKernel &kernel, int blocks, int dynamic_bytes) const;

  // These refuse what belongs to another device.
  [[nodiscard]] Memory::Kind kind_of(const char *name, const void *pointer) const;
  void check_stream(cudaStream_t stream) const;
  void refuse_unless_own(const char *what, const char *relation, int ordinal) const;

  CUcontext context = nullptr;
  unsigned long long context_id = 0;
  int multiprocessors = 0;
  bool reaches_host_memory = false;  // all of it, as on Grace Hopper

 private:
  [[nodiscard]] int attribute(cudaDeviceAttr which) const;
  void size_shared_memory(LoadedKernel &kernel, int sharing, int threads) const;
  [[noreturn]] void report_missing_code(cudaError_t error) const;

  int ordinal_ = 0;
  int shared_bytes_ = 0;  // of a multiprocessor
  std::map<std::pair<std::uintptr_t, const void *>, LoadedKernel> kernels_;
};

}  // namespace mvr::cuda
