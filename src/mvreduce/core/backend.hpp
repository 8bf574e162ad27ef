// What a back end provides, and the context that holds one.
#pragma once

#include <mvreduce/core/call.hpp>

#include <memory>

namespace mvr::detail {

class Backend {
 public:
  Backend() = default;
  Backend(const Backend &) = delete;
  Backend &operator=(const Backend &) = delete;
  virtual ~Backend() = default;

  // Each call has passed validate(), and has something to do.
  virtual void run(const Functor &functor, const Call &call) = 0;
  virtual void all_pairs(const Functor &functor, const BlockCall &call) = 0;
  virtual void block_axpy(const VectorInfo &info, const BlockCall &call) = 0;
  virtual void synchronize() = 0;
};

// Refuses a null context.
Backend &backend_of(mvr_context *context);

std::unique_ptr<Backend> make_cpu_backend();
std::unique_ptr<Backend> make_cuda_backend(void *stream);

// Whether the host would fault on `pointer`. This never initialises CUDA.
bool is_device_memory(const void *pointer);

}  // namespace mvr::detail

struct mvr_context {
  std::unique_ptr<mvr::detail::Backend> backend;
};
