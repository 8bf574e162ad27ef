// The stream and scratch memory of a CUDA context, and the checks of where arguments lie.
#pragma once

#include <mvreduce/core/call.hpp>
#include <mvreduce/cuda/device.hpp>
#include <mvreduce/cuda/host_results.hpp>
#include <mvreduce/cuda/host_table.hpp>
#include <mvreduce/cuda/policy.hpp>

namespace mvr::cuda {

struct Workspace {
  explicit Workspace(cudaStream_t stream);

  // Refuses `count` vectors that a kernel cannot reach.
  void require_on_device(const char *name, const detail::VectorArgument &x,
                         std::int64_t count) const;
  // Whether a result is in host memory, which is refused during a capture.
  [[nodiscard]] bool is_host_result(const char *name, const void *result) const;
  // Loads the kernel, and lays the call out for it.
  Plan plan_for(const detail::Functor &functor, const detail::Call &call, const Kernel &kernel);
  void launch(const Kernel &kernel, const Plan &plan, void **parameters);

  Device device;
  DeviceArray<char> partials = allocate<char>(partials_bytes);
  DeviceArray<unsigned> tickets = allocate<unsigned>(ticket_count);
  HostTable table;
  HostResults results;
};

}  // namespace mvr::cuda
