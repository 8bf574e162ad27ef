#include <backends/cuda/dispatch/operands.hpp>
#include <backends/cuda/dispatch/passes.hpp>
#include <backends/cuda/dispatch/policy.hpp>

#include <algorithm>

namespace mvr::cuda {

using namespace detail;
using std::int64_t;

namespace {

void run_short(Workspace &workspace, const Functor &functor, const Call &call,
               const Choice &choice) {
  const LoadedKernel &loaded = workspace.device.load(choice.kernel.code);
  CallOperands operands(workspace, functor, call);
  const int64_t maximum = std::min<int64_t>(operands.max_vectors(), INT32_MAX);
  FusedLaunch launch{};
  launch.n = call.n;
  launch.peels = choice.peels;
  launch.threads_log2 =
      threads_log2_of_short(call.n / choice.kernel.width, call.count,
                            {workspace.device.multiprocessors, loaded.blocks_per_multiprocessor});
  for (int64_t first = 0; first < call.count; first += maximum) {
    launch.count = std::min(maximum, call.count - first);
    workspace.launch(loaded, ceil_div(launch.count, block_threads >> launch.threads_log2),
                     block_threads, operands.pack(choice.kernel, &launch, first, launch.count));
    operands.collect();
  }
}

}  // namespace

bool run_fused(Workspace &workspace, const Functor &functor, const Call &call) {
  const std::optional<Choice> choice = choose_fused_kernel(functor, call);
  if (!choice) return false;
  const Kernel &kernel = choice->kernel;
  if (kernel.key.form == Form::fused_short) {
    run_short(workspace, functor, call, *choice);
    return true;
  }
  const LoadedKernel &loaded = workspace.device.load(kernel.code, kernel.resident_blocks);
  FusedPlan plan = plan_fused(call.n, call.count, kernel,
                              {workspace.device.multiprocessors, loaded.blocks_per_multiprocessor},
                              loaded.dynamic_shared_bytes);
  CallOperands operands(workspace, functor, call);
  workspace.device.set_carveout(loaded, loaded.blocks_per_multiprocessor,
                                static_cast<int>(plan.shared_bytes));
  const int64_t maximum = std::min({plan.max_vectors, operands.max_vectors(), call.count});
  if (plan.stripes > 1) {
    const ZeroedMemory memory = workspace.zeroed(maximum * plan.stripes * kernel.accumulator_bytes,
                                                 maximum * fused_counters(plan.stripes));
    plan.launch.partials = memory.partials;
    plan.launch.counters = memory.counters;
  }
  plan.launch.peels = choice->peels;
  for (int64_t first = 0; first < call.count; first += maximum) {
    const int64_t count = std::min(maximum, call.count - first);
    workspace.launch(loaded, dim3(plan.stripes, count), block_threads,
                     operands.pack(kernel, &plan.launch, first, count), plan.shared_bytes);
    operands.collect();
  }
  return true;
}

}  // namespace mvr::cuda
