#include <mvreduce/core/arithmetic.hpp>
#include <mvreduce/core/errors.hpp>
#include <mvreduce/cuda/workspace.hpp>

namespace mvr::cuda {

using namespace detail;

Workspace::Workspace(cudaStream_t stream) : device(stream) {
  check(cudaMemsetAsync(tickets.get(), 0, ticket_count * sizeof(unsigned), stream),
        "clearing the counters");
  check(cudaMemsetAsync(scan_scratch.get(), 0, sizeof(ScanScratch), stream),
        "clearing the counters");
  device.load(HostTable::any_kernel());  // which fails now if the build has no code for the card
  device.synchronize();  // a graph of this context's calls may be launched on any stream
}

bool Workspace::is_host_result(const char *name, const void *result) const {
  if (device.holds(name, result)) return false;
  if (device.is_capturing()) {
    refuse(std::string(name) +
           " is in host memory, which a call cannot wait for while its stream is captured");
  }
  return true;
}

Plan Workspace::plan_for(const Work &work, const Kernels &kernels, const Kernel &kernel,
                         const LoadedKernel &loaded) const {
  Plan laid_out =
      plan(work, kernels, kernel, {device.multiprocessors, loaded.blocks_per_multiprocessor});
  laid_out.launch.partials = partials.get();
  laid_out.launch.tickets = tickets.get();
  return laid_out;
}

void Workspace::launch(const LoadedKernel &loaded, const Plan &plan, void **parameters) const {
  const std::int64_t groups = ceil_div(plan.launch.count, plan.launch.vectors_per_block);
  const std::int64_t layers = ceil_div(groups, grid_y_limit);
  const dim3 grid(plan.shares, ceil_div(groups, layers), layers);
  device.launch(loaded, grid, plan.threads, parameters);
}

}  // namespace mvr::cuda
