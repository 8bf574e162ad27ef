#include <mvreduce/detail/numeric/integers.hpp>
#include <backends/cuda/runtime/workspace.hpp>

namespace mvr::cuda {

using namespace detail;

Workspace::Workspace(cudaStream_t stream) : device(stream) {
  const auto clear = [&](void *memory, std::size_t bytes) {
    check(cudaMemsetAsync(memory, 0, bytes, stream), "clearing scratch memory");
  };
  clear(partials.get(), partials_bytes);
  clear(tickets.get(), ticket_count * sizeof(unsigned));
  clear(scan_scratch.get(), sizeof(ScanScratch));
  device.load(HostTable::any_kernel());  // which fails now if the build has no code for the card
  device.synchronize();  // a graph of this context's calls may be launched on any stream
}

void Workspace::check_can_wait_for(const char *result) const {
  device.refuse_capture(" is in host memory, and the call cannot wait for it", result);
}

Plan Workspace::plan_for(const Work &work, const Kernels &kernels, const Kernel &kernel,
                         const LoadedKernel &loaded) const {
  Plan laid_out =
      plan(work, kernels, kernel, {device.multiprocessors, loaded.blocks_per_multiprocessor});
  laid_out.launch.tree = tree(laid_out.split);
  return laid_out;
}

void Workspace::launch(const LoadedKernel &loaded, const Plan &plan, void **parameters) const {
  const std::int64_t groups = ceil_div(plan.launch.count, plan.launch.vectors_per_block);
  const std::int64_t layers = ceil_div(groups, grid_y_limit);
  const dim3 grid(plan.split.shares, ceil_div(groups, layers), layers);
  device.launch(loaded, grid, plan.threads, parameters);
}

}  // namespace mvr::cuda
