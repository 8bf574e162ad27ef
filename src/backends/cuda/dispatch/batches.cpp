#include <backends/cuda/dispatch/batches.hpp>
#include <backends/cuda/dispatch/operands.hpp>
#include <backends/cuda/dispatch/segments.hpp>
#include <backends/cuda/dispatch/sites.hpp>
#include <backends/cuda/dispatch/views.hpp>
#include <runtime/liveness.hpp>

#include <algorithm>

namespace mvr::cuda {

using namespace detail;
using std::int64_t;

PlannedKernel::PlannedKernel(Workspace &workspace, const Work &work, const Kernel &kernel)
    : workspace_(workspace),
      loaded_(workspace.device.load(kernel.code)),
      plan(cuda::plan(work, kernel,
                      {workspace.device.multiprocessors, loaded_.blocks_per_multiprocessor})) {
  plan.launch.tree = workspace.tree(plan.split);
}

void PlannedKernel::launch(void **parameters) const {
  const int64_t groups = ceil_div(plan.launch.count, plan.launch.vectors_per_block);
  const int64_t layers = ceil_div(groups, grid_y_limit);
  const dim3 grid = plan.launch.groups_first
                        ? dim3(groups, plan.split.blocks)
                        : dim3(plan.split.blocks, ceil_div(groups, layers), layers);
  workspace_.launch(loaded_, grid, plan.threads, parameters);
}

namespace {

// `n` is the length for which the policy is to plan.
void launch_batch(Workspace &workspace, const Functor &functor, const Call &call,
                  const Kernel &kernel, bool peels, int64_t n, const TiledView *tiled) {
  CallOperands operands(workspace, functor, call);
  const Work work{functor,
                  n,
                  call.count,
                  arrangement_of(functor, call),
                  goes_across_first(functor, call),
                  tiled != nullptr};
  PlannedKernel planned(workspace, work, kernel);
  StridedLaunch launch;  // of which other kernels take only the Launch
  static_cast<Launch &>(launch) = planned.plan.launch;
  launch.first_index = {call.first_index, call.more_first_index};
  launch.peels = peels;
  launch.keeps_accumulators = call.accumulators != nullptr;
  launch.is_reordered = false;
  if (tiled != nullptr) tiled->complete(launch);
  View *const view = takes_view(kernel.key.form) ? &launch.view : nullptr;
  const int64_t maximum = operands.max_vectors();
  for (int64_t first = 0; first < call.count; first += maximum) {
    planned.plan.launch.count = launch.count = std::min(maximum, call.count - first);
    planned.launch(operands.pack(kernel, &launch, first, launch.count, view));
    operands.collect();
  }
}

}  // namespace

void run_batch(Workspace &workspace, const Functor &functor, const Call &call) {
  if (functor.takes_sites) return run_sites(workspace, functor, call);
  if (call.has_segments()) return run_segments(workspace, functor, call);
  if (call.selected == nullptr) {
    const auto [kernel, peels] = choose_kernel(functor, call);
    return launch_batch(workspace, functor, call, kernel, peels, call.n, nullptr);
  }
  const bool is_one_launch = call.count <= CallOperands(workspace, functor, call).max_vectors();
  const TiledView tiled(functor, call, is_one_launch);
  launch_batch(workspace, functor, tiled.call, tiled.planned, false, tiled.n, &tiled);
}

}  // namespace mvr::cuda
