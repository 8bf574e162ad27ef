#include <backends/cuda/runtime/device.hpp>
#include <runtime/errors.hpp>

#include <algorithm>
#include <string>

namespace mvr::cuda {

Device::Device() {
  check(cudaGetDevice(&ordinal_), "starting CUDA");
  check(cudaFree(nullptr), "starting CUDA");
  check(driver().get_context(&context), "starting CUDA");
  check(driver().context_id(context, &context_id), "starting CUDA");
  multiprocessors = attribute(cudaDevAttrMultiProcessorCount);
  shared_bytes_ = attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  reaches_host_memory = attribute(cudaDevAttrPageableMemoryAccess) != 0;
}

int Device::attribute(cudaDeviceAttr which) const {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, ordinal_), "describing the device");
  return value;
}

void Device::refuse_unless_own(const char *what, const char *relation, int ordinal) const {
  if (ordinal == ordinal_) return;
  detail::refuse(std::string(what) + relation + " device " + std::to_string(ordinal) +
                 ", but the context is on device " + std::to_string(ordinal_));
}

Memory::Kind Device::kind_of(const char *name, const void *pointer) const {
  const Memory memory = memory_of(pointer);
  if (memory.kind == Memory::device) refuse_unless_own(name, " is on", memory.ordinal);
  return memory.kind;
}

void Device::check_stream(cudaStream_t stream) const {
  if (stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread) return;
  CUcontext owner = nullptr;
  check(driver().stream_context(stream, &owner), "examining the stream");
  const CurrentContext current(owner);
  CUdevice ordinal = 0;
  check(driver().context_device(&ordinal), "examining the stream");
  refuse_unless_own("stream", " is of", ordinal);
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

// A kernel always states its split, because a program can set a preference for the whole device.
// QUDA prefers L1, which would leave shared memory for only one of our blocks on a multiprocessor.
void Device::set_carveout(const LoadedKernel &kernel, int blocks, int dynamic_bytes) const {
  const std::int64_t bytes = std::int64_t{blocks} * (kernel.static_shared_bytes + dynamic_bytes);
  const auto percent =
      static_cast<int>(std::min<std::int64_t>(detail::ceil_div(100 * bytes, shared_bytes_), 100));
  check(driver().set_function_attribute(
            kernel.function, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, percent),
        "sizing the kernel's shared memory");
}

void Device::size_shared_memory(LoadedKernel &kernel, int sharing, int max_threads) const {
  const char *doing = "sizing the kernel's shared memory";
  int own = 0;
  check(driver().function_attribute(&own, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel.function),
        doing);
  own += attribute(cudaDevAttrReservedSharedMemoryPerBlock);
  kernel.static_shared_bytes = static_cast<int>(detail::round_up(own, 256));
  if (sharing > 0)
    kernel.dynamic_shared_bytes = shared_bytes_ / sharing - kernel.static_shared_bytes;
  if (kernel.static_shared_bytes + kernel.dynamic_shared_bytes > shared_bytes_)
    detail::refuse("the functor's contractions need more shared memory than this card has");
  if (kernel.dynamic_shared_bytes > 0) {
    check(driver().set_function_attribute(kernel.function,
                                          CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                          kernel.dynamic_shared_bytes),
          doing);
  }
  const auto resident = [&](int threads) {
    int blocks = 0;
    check(driver().occupancy(&blocks, kernel.function, threads, kernel.dynamic_shared_bytes),
          doing);
    return std::max(blocks, 1);
  };
  set_carveout(kernel, 1, shared_bytes_);
  kernel.blocks_per_multiprocessor = resident(max_threads);
  // Some launches have smaller blocks, of which more fit.
  set_carveout(kernel, resident(max_threads - max_threads / 4), kernel.dynamic_shared_bytes);
}

const LoadedKernel &Device::load(const KernelCode &code, int sharing, int threads,
                                 int shared_bytes) {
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
  LoadedKernel kernel{static_cast<CUfunction>(function), 0, 0, shared_bytes, false};
  size_shared_memory(kernel, sharing, threads);
  int compiled_for = 0;
  check(driver().function_attribute(&compiled_for, CU_FUNC_ATTRIBUTE_PTX_VERSION, kernel.function),
        doing);
  kernel.may_start_early = compiled_for >= 90;
  return kernels_[key] = kernel;
}

}  // namespace mvr::cuda
