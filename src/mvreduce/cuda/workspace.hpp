// The stream and scratch memory of a CUDA context.
#pragma once

#include <mvreduce/core/call.hpp>
#include <mvreduce/cuda/device.hpp>
#include <mvreduce/cuda/host_results.hpp>
#include <mvreduce/cuda/host_table.hpp>
#include <mvreduce/cuda/policy.hpp>

namespace mvr::cuda {

struct Workspace {
  explicit Workspace(cudaStream_t stream);

  // Whether a result is in host memory, which is refused during a capture.
  [[nodiscard]] bool is_host_result(const char *name, const void *result) const;
  [[nodiscard]] Plan plan_for(const Work &work, const Kernels &kernels, const Kernel &kernel,
                              const LoadedKernel &loaded) const;
  void launch(const LoadedKernel &loaded, const Plan &plan, void **parameters) const;

  Device device;
  DeviceArray<char> partials = allocate<char>(partials_bytes);
  DeviceArray<unsigned> tickets = allocate<unsigned>(ticket_count);
  DeviceArray<ScanScratch> scan_scratch = allocate<ScanScratch>(1);
  HostTable table;
  HostResults results;
};

}  // namespace mvr::cuda
