// CUDA's memory, streams and events, each freeing itself.
#pragma once

#include <backends/cuda/runtime/driver.hpp>

#include <cstddef>
#include <memory>

namespace mvr::cuda {

template <auto Free>
struct FreedBy {
  template <class T>
  void operator()(T *resource) const {
    Free(resource);
  }
};

template <class T>
using DeviceArray = std::unique_ptr<T[], FreedBy<cudaFree>>;
template <class T>
using PinnedArray = std::unique_ptr<T[], FreedBy<cudaFreeHost>>;
using Event = std::unique_ptr<CUevent_st, FreedBy<cudaEventDestroy>>;
using Stream = std::unique_ptr<CUstream_st, FreedBy<cudaStreamDestroy>>;

template <class T>
DeviceArray<T> allocate(std::size_t count) {
  void *memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)), "allocating scratch memory");
  return DeviceArray<T>(static_cast<T *>(memory));
}

// Kernels can reach it too.
template <class T>
PinnedArray<T> allocate_pinned(std::size_t count) {
  void *memory = nullptr;
  check(cudaHostAlloc(&memory, count * sizeof(T), cudaHostAllocMapped), "allocating pinned memory");
  return PinnedArray<T>(static_cast<T *>(memory));
}

inline Event new_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  return Event(event);
}

// The kernels of an urgent stream start as soon as any block of a running kernel has ended.
inline Stream new_stream(bool is_urgent = false) {
  int lowest = 0, highest = 0;
  if (is_urgent) check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "creating a stream");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, highest), "creating a stream");
  return Stream(stream);
}

}  // namespace mvr::cuda
