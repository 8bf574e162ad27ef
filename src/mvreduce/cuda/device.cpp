#include <mvreduce/core/errors.hpp>
#include <mvreduce/cuda/device.hpp>

#include <algorithm>
#include <string>

namespace mvr::cuda {

Device::Device(cudaStream_t stream) : stream(stream) {
  if (driver().launch == nullptr) {
    throw Error(MVR_UNAVAILABLE, "no NVIDIA driver for CUDA 12 or later is installed");
  }
  check(cudaGetDevice(&ordinal_), "starting CUDA");
  check(cudaFree(nullptr), "starting CUDA");
  check(driver().get_context(&context), "starting CUDA");
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, ordinal_),
        "describing the device");
  if (is_capturing()) detail::refuse("stream is being captured: create the context beforehand");
}

const LoadedKernel &Device::load(int (*resolve)(void **), int threads) {
  if (const auto found = kernels_.find(resolve); found != kernels_.end()) return found->second;
  const char *doing = "loading the kernel for this card";
  void *function = nullptr;
  check(static_cast<cudaError_t>(resolve(&function)), doing);
  LoadedKernel kernel{static_cast<CUfunction>(function), 0, false};
  check(driver().occupancy(&kernel.blocks_per_multiprocessor, kernel.function, threads, 0), doing);
  kernel.blocks_per_multiprocessor = std::max(kernel.blocks_per_multiprocessor, 1);
  int compiled_for = 0;
  check(driver().function_attribute(&compiled_for, CU_FUNC_ATTRIBUTE_PTX_VERSION, kernel.function),
        doing);
  kernel.may_start_early = compiled_for >= 90;
  return kernels_[resolve] = kernel;
}

void Device::launch(const LoadedKernel &kernel, dim3 grid, unsigned threads,
                    void **parameters) const {
  CUlaunchAttribute early{};
  early.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  early.value.programmaticStreamSerializationAllowed = 1;
  const CUlaunchConfig config{grid.x, grid.y, grid.z, threads, 1,
                              1,      0,      stream, &early,  kernel.may_start_early ? 1U : 0U};
  check(driver().launch(&config, kernel.function, parameters, nullptr), "launching the kernel");
}

bool Device::holds(const char *name, const void *pointer) const {
  const Memory memory = memory_of(pointer);
  if (memory.kind == Memory::device && memory.ordinal != ordinal_) {
    detail::refuse(std::string(name) + " is on device " + std::to_string(memory.ordinal) +
                   ", but the context is on device " + std::to_string(ordinal_));
  }
  return memory.kind != Memory::host;
}

bool Device::is_capturing() const {
  cudaStreamCaptureStatus status{};
  check(cudaStreamIsCapturing(stream, &status), "examining the stream");
  return status != cudaStreamCaptureStatusNone;
}

void Device::synchronize() const { check(cudaStreamSynchronize(stream), "waiting for the stream"); }

}  // namespace mvr::cuda
