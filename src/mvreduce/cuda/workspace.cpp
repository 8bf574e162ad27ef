#include <mvreduce/core/arithmetic.hpp>
#include <mvreduce/core/errors.hpp>
#include <mvreduce/cuda/workspace.hpp>

namespace mvr::cuda {

using namespace detail;

Workspace::Workspace(cudaStream_t stream) : device(stream) {
  check(cudaMemsetAsync(tickets.get(), 0, ticket_count * sizeof(unsigned), stream),
        "clearing the counters");
  device.synchronize();  // a graph of this context's calls may be launched on any stream
}

void Workspace::require_on_device(const char *name, const VectorArgument &x,
                                  std::int64_t count) const {
  for (std::int64_t v = 0; v < x.pointers(count); ++v) {
    if (!device.holds(name, x.pointer(v))) {
      refuse(name_of(name, x, v) + " is in host memory, but the context is a CUDA context");
    }
  }
}

bool Workspace::is_host_result(const char *name, const void *result) const {
  if (device.holds(name, result)) return false;
  if (device.is_capturing()) {
    refuse(std::string(name) +
           " is in host memory, which a call cannot wait for while its stream is captured");
  }
  return true;
}

Plan Workspace::plan_for(const Functor &functor, const Call &call, const Kernel &kernel) {
  const int blocks = device.load(kernel.resolve, block_threads).blocks_per_multiprocessor;
  Plan laid_out = plan(functor, call, kernel, {device.multiprocessors, blocks});
  laid_out.launch.partials = partials.get();
  laid_out.launch.tickets = tickets.get();
  return laid_out;
}

void Workspace::launch(const Kernel &kernel, const Plan &plan, void **parameters) {
  const std::int64_t groups = ceil_div(plan.launch.count, plan.launch.vectors_per_block);
  const std::int64_t layers = ceil_div(groups, grid_y_limit);
  const dim3 grid(plan.shares, ceil_div(groups, layers), layers);
  device.launch(device.load(kernel.resolve, block_threads), grid, plan.threads, parameters);
}

}  // namespace mvr::cuda
