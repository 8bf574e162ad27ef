// A stream of one device, and the launches on it.
#pragma once

#include <mvreduce/cuda/driver.hpp>

#include <cstddef>
#include <memory>
#include <unordered_map>

namespace mvr::cuda {

struct FreeOnDevice {
  void operator()(void *memory) const { cudaFree(memory); }
};

template <class T>
using DeviceArray = std::unique_ptr<T[], FreeOnDevice>;

template <class T>
DeviceArray<T> allocate(std::size_t count) {
  void *memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)), "allocating scratch memory");
  return DeviceArray<T>(static_cast<T *>(memory));
}

struct LoadedKernel {
  CUfunction function;
  int blocks_per_multiprocessor;
  bool may_start_early;  // it was compiled with the wait that this needs
};

class Device {
 public:
  explicit Device(cudaStream_t stream);

  // Loads a kernel at its first use.
  const LoadedKernel &load(int (*resolve)(void **), int threads);
  void launch(const LoadedKernel &kernel, dim3 grid, unsigned threads, void **parameters) const;

  // Whether a kernel can reach `pointer`. Memory of another device is refused.
  bool holds(const char *name, const void *pointer) const;
  [[nodiscard]] bool is_capturing() const;
  void synchronize() const;

  cudaStream_t stream;
  CUcontext context = nullptr;
  int multiprocessors = 0;

 private:
  int ordinal_ = 0;
  std::unordered_map<int (*)(void **), LoadedKernel> kernels_;
};

}  // namespace mvr::cuda
