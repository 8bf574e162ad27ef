#include <backends/cuda/runtime/resources.hpp>
#include <python/contexts.hpp>
#include <python/gpu.hpp>
#include <python/gpu/kernels.hpp>

#include <cxxabi.h>
#include <dlfcn.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <string>

namespace mvr::python {
namespace {

using cuda::check;

// The driver's functions that the library itself has no use for.
#define DRIVER(name) \
  reinterpret_cast<decltype(&(name))>(dlsym(dlopen("libcuda.so.1", RTLD_LAZY), #name))

struct LateKernel {
  nb::handle own;  // null for one of the library's, which has only its name
  std::string name;
  std::mutex mutex;  // which is taken only without the GIL
  std::map<unsigned long long, CUfunction> by_context;
};

CUfunction compile_and_load(const LateKernel &kernel) {
  CUdevice device = 0;
  check(cuda::driver().context_device(&device), "finding the device");
  CUresult result = CUDA_SUCCESS;
  // The cache may hold code that this driver cannot load, which is then compiled again.
  for (const bool is_again : {false, true}) {
    std::string image, symbol;
    call_back([&] {
      const nb::object own = kernel.own.is_valid()
                                 ? nb::borrow(kernel.own)
                                 : nb::module_::import_("mvreduce.calling.nvrtc")
                                       .attr("library_kernel")(kernel.name.c_str());
      const nb::object compiled = own.attr("compiled")(device, is_again);
      const nb::bytes bytes(compiled[1]);
      symbol = nb::str(compiled[0]).c_str();
      image.assign(bytes.c_str(), bytes.size());
    });
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    result = DRIVER(cuModuleLoadData)(&module, image.data());
    if (result == CUDA_SUCCESS)
      result = DRIVER(cuModuleGetFunction)(&function, module, symbol.c_str());
    if (result == CUDA_SUCCESS) return function;
  }
  check(result, "loading a compiled kernel");
  return nullptr;
}

int resolve(const void *source, void **function) {
  auto &kernel = *static_cast<LateKernel *>(const_cast<void *>(source));
  const std::scoped_lock lock(kernel.mutex);
  CUfunction &loaded = kernel.by_context[cuda::current_context_id()];
  if (loaded == nullptr) loaded = compile_and_load(kernel);
  *function = loaded;
  return cudaSuccess;
}

}  // namespace

cuda::KernelCode compiled_later(nb::handle kernel) {
  return {resolve, new LateKernel{kernel.inc_ref(), "", {}, {}}};
}

cuda::KernelCode compiled_later(const std::type_info &name) {
  const std::unique_ptr<char, void (*)(void *)> spelled(
      abi::__cxa_demangle(name.name(), nullptr, nullptr, nullptr), std::free);
  return {resolve, new LateKernel{{}, spelled.get(), {}, {}}};
}

mvr_context *create_on_gpu(int device, void *stream,
                           const std::function<void(mvr_context *)> &join) {
  cuda::require_driver();
  CUcontext primary = nullptr;
  check(DRIVER(cuDevicePrimaryCtxRetain)(&primary, device), "starting CUDA");
  const cuda::CurrentContext current(primary);
  const cuda::RelaxedCaptureMode relaxed;
  const cuda::Stream own = cuda::new_stream();
  mvr_context *made = nullptr;
  detail::check(mvr_create_cuda(&made, own.get()));
  OwnedContext context(made, mvr_destroy);
  if (join) join(made);
  detail::check(mvr_set_stream(made, stream));
  return context.release();
}

std::pair<int, int> describe_gpu(int device) {
  cuda::require_driver();
  int major = 0, minor = 0, version = 0;
  const auto attribute = DRIVER(cuDeviceGetAttribute);
  check(attribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device),
        "describing the device");
  check(attribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device),
        "describing the device");
  check(cuda::driver().version(&version), "describing the driver");
  return {10 * major + minor, version};
}

}  // namespace mvr::python
