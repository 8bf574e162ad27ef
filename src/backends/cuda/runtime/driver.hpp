// The few calls on the path of every launch. They go to the driver directly, which is quicker than
// the runtime and does not start CUDA in a program that has not. The library does not link it.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

namespace mvr::cuda {

struct Driver {
  decltype(&cuDriverGetVersion) version;
  decltype(&cuCtxGetCurrent) get_context;
  decltype(&cuCtxPushCurrent) push_context;
  decltype(&cuCtxPopCurrent) pop_context;
  decltype(&cuPointerGetAttributes) pointer_attributes;
  decltype(&cuFuncGetAttribute) function_attribute;
  decltype(&cuOccupancyMaxActiveBlocksPerMultiprocessor) occupancy;
  decltype(&cuLaunchKernelEx) launch;
  decltype(&cuGetErrorString) error_string;
};

// All null where there is no driver.
const Driver &driver();
// Throws if there is none, or it is too old for this build.
void require_driver();

void check(cudaError_t error, const char *doing);
void check(CUresult error, const char *doing);

struct Memory {
  enum Kind { pageable, pinned, device, managed } kind;
  int ordinal;  // of the device
};

Memory memory_of(const void *pointer);

// Makes a CUDA context current, and puts the caller's back.
class CurrentContext {
 public:
  explicit CurrentContext(CUcontext context) noexcept;
  CurrentContext(const CurrentContext &) = delete;
  CurrentContext &operator=(const CurrentContext &) = delete;
  ~CurrentContext();

 private:
  bool pushed_;
};

}  // namespace mvr::cuda
