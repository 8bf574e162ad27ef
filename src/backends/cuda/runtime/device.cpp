#include <backends/cuda/runtime/device.hpp>
#include <runtime/errors.hpp>

#include <algorithm>
#include <optional>
#include <string>

namespace mvr::cuda {

namespace {

// Zero if the stream is not being captured. Nothing for the default stream while another is, since
// it cannot be used then.
std::optional<unsigned long long> capture_of(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  unsigned long long id = 0;
  const cudaError_t error = cudaStreamGetCaptureInfo(stream, &status, &id);
  if (error == cudaErrorStreamCaptureImplicit) {
    cudaGetLastError();
    return std::nullopt;
  }
  check(error, "examining the stream");
  return status == cudaStreamCaptureStatusNone ? 0 : id + 1;
}

}  // namespace

Device::Device(cudaStream_t stream) : stream(stream) {
  require_driver();
  check(cudaGetDevice(&ordinal_), "starting CUDA");
  check(cudaFree(nullptr), "starting CUDA");
  check(driver().get_context(&context), "starting CUDA");
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, ordinal_),
        "describing the device");
  refuse_capture("create the context beforehand");
  check_device_of(stream);
  handover_ = new_event();
}

void Device::check_device_of(cudaStream_t given) const {
  int ordinal = 0;
  check(cudaStreamGetDevice(given, &ordinal), "examining the stream");
  if (ordinal != ordinal_) {
    detail::refuse("stream is of device " + std::to_string(ordinal) +
                   ", but the context is on device " + std::to_string(ordinal_));
  }
}

void Device::set_stream(cudaStream_t next) {
  if (next == stream) return;
  const auto capture = capture_of(next);
  if (capture == 0) check_device_of(next);
  // The calls share scratch memory. A graph's place among them is for whoever launches it to fix.
  if (capture && capture == capture_of(stream)) {
    check(cudaEventRecord(handover_.get(), stream), "leaving the old stream");
    check(cudaStreamWaitEvent(next, handover_.get()), "joining the new stream");
  }
  stream = next;
}

void Device::report_missing_code(cudaError_t error) const {
  cudaGetLastError();
  cudaDeviceProp card{};
  check(cudaGetDeviceProperties(&card, ordinal_), "describing the device");
  const std::string sm = std::to_string(10 * card.major + card.minor);
  throw Error(MVR_UNAVAILABLE, std::string("this build has no code for the ") + card.name +
                                   ": compile for sm_" + sm +
                                   ", which in mvreduce's own build is -Dgpu_architectures=" + sm +
                                   " (" + cudaGetErrorString(error) + ")");
}

const LoadedKernel &Device::load(const KernelCode &code) {
  const std::pair key{reinterpret_cast<std::uintptr_t>(code.resolve), code.source};
  if (const auto found = kernels_.find(key); found != kernels_.end()) return found->second;
  const char *doing = "loading the kernel for this card";
  void *function = nullptr;
  const auto error = static_cast<cudaError_t>(code.resolve(code.source, &function));
  if (error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidDeviceFunction ||
      error == cudaErrorUnsupportedPtxVersion) {
    report_missing_code(error);
  }
  check(error, doing);
  LoadedKernel kernel{static_cast<CUfunction>(function), 0, false};
  check(driver().occupancy(&kernel.blocks_per_multiprocessor, kernel.function, block_threads, 0),
        doing);
  kernel.blocks_per_multiprocessor = std::max(kernel.blocks_per_multiprocessor, 1);
  int compiled_for = 0;
  check(driver().function_attribute(&compiled_for, CU_FUNC_ATTRIBUTE_PTX_VERSION, kernel.function),
        doing);
  kernel.may_start_early = compiled_for >= 90;
  return kernels_[key] = kernel;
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
  return memory.kind == Memory::device || memory.kind == Memory::managed;
}

void Device::refuse_capture(const char *why, const char *name) const {
  if (capture_of(stream) == 0) return;
  detail::refuse(std::string("stream is being captured: ") + name + why);
}

void Device::synchronize() const { check(cudaStreamSynchronize(stream), "waiting for the stream"); }

}  // namespace mvr::cuda
