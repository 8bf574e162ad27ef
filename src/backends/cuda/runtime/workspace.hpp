// The stream and scratch memory of a CUDA context.
#pragma once

#include <backends/cuda/runtime/device.hpp>
#include <backends/cuda/runtime/host_results.hpp>
#include <backends/cuda/runtime/host_table.hpp>
#include <backends/cuda/runtime/limits.hpp>
#include <mvreduce/detail/abi/descriptor.hpp>

namespace mvr::cuda {

struct Workspace {
  explicit Workspace(cudaStream_t stream);

  // For a call that has this result in host memory.
  void check_can_wait_for(const char *result) const;
  [[nodiscard]] RetirementTree tree(std::int64_t blocks, std::int64_t fan_in) const {
    return {partials.get(), counters.get(), static_cast<unsigned>(blocks),
            static_cast<unsigned>(fan_in)};
  }

  Device device;
  DeviceArray<std::uint64_t> partials = allocate<std::uint64_t>(partials_bytes / 8);
  DeviceArray<unsigned> counters = allocate<unsigned>(counter_count);
  DeviceArray<ScanScratch> scan_scratch = allocate<ScanScratch>(1);
  HostTable table;
  HostResults results;
};

}  // namespace mvr::cuda
