// Stands in for the CUDA back end in a build without nvcc.
#include <runtime/backend.hpp>
#include <runtime/errors.hpp>

namespace mvr::detail {

std::unique_ptr<Backend> make_cuda_backend(void * /*stream*/) {
  throw Error(MVR_UNAVAILABLE, "this build of mvreduce has the CPU back end only");
}

bool is_device_memory(const void * /*pointer*/) { return false; }

void push_range(const char * /*name*/) noexcept {}
void pop_range() noexcept {}

}  // namespace mvr::detail
