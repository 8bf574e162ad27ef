// The stream and scratch memory of a CUDA context.
#pragma once

#include <mvreduce/detail/abi/call.hpp>
#include <backends/cuda/runtime/device.hpp>
#include <backends/cuda/runtime/host_results.hpp>
#include <backends/cuda/runtime/host_table.hpp>
#include <backends/cuda/dispatch/policy.hpp>

namespace mvr::cuda {

struct Workspace {
  explicit Workspace(cudaStream_t stream);

  // For a call that has this result in host memory.
  void check_can_wait_for(const char *result) const;
  [[nodiscard]] Plan plan_for(const Work &work, const Kernels &kernels, const Kernel &kernel,
                              const LoadedKernel &loaded) const;
  [[nodiscard]] Tree tree(const Split &split) const {
    return {partials.get(), tickets.get(), split.fan_in, split.slots, ~0U / split.fan_in + 1};
  }
  void launch(const LoadedKernel &loaded, const Plan &plan, void **parameters) const;

  Device device;
  DeviceArray<std::uint64_t> partials = allocate<std::uint64_t>(partials_bytes / 8);
  DeviceArray<unsigned> tickets = allocate<unsigned>(ticket_count);
  DeviceArray<ScanScratch> scan_scratch = allocate<ScanScratch>(1);
  HostTable table;
  HostResults results;
};

}  // namespace mvr::cuda
