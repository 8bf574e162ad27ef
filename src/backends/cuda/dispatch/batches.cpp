#include <backends/cuda/dispatch/batches.hpp>

#include <algorithm>
#include <bitset>

namespace mvr::cuda {
namespace {

using namespace detail;
using std::int64_t;
using std::uint64_t;

// Which of a call's numbers are in host memory, and how many words they have for each vector.
struct OnHost {
  std::bitset<max_operands> coefficients, results;
  int64_t table_words = 0, result_words = 0;

  // The most vectors that one launch can take.
  [[nodiscard]] int64_t most_vectors() const {
    constexpr int64_t shared_words = int64_t{2} * max_operands;
    int64_t most = grid_y_limit * grid_y_limit;
    if (table_words > 0) most = (HostTable::capacity - shared_words) / table_words;
    if (result_words > 0) most = std::min(most, HostResults::capacity / result_words);
    return most;
  }
};

OnHost locate(Workspace &workspace, const Functor &functor, const Call &call) {
  OnHost on_host;
  for (int i = 0; call.n > 0 && i < functor.vectors.size; ++i) {
    if (call.vectors[i].listed) ++on_host.table_words;
  }
  for (int i = 0; i < functor.coefficients.size; ++i) {
    if (workspace.holds(functor.coefficients[i].name, call.coefficients[i].data)) continue;
    on_host.coefficients.set(i);
    if (call.coefficients[i].stride != 0) on_host.table_words += functor.coefficients[i].words;
  }
  if (call.accumulators != nullptr) on_host.result_words = functor.accumulator(call.mode).bytes / 8;
  for (int i = 0; call.accumulators == nullptr && i < functor.results.size; ++i) {
    if (workspace.holds(functor.results[i].name, call.results[i])) continue;
    if (on_host.results.none()) workspace.check_can_wait_for(functor.results[i].name);
    on_host.results.set(i);
    on_host.result_words += functor.results[i].words;
  }
  return on_host;
}

// Runs as many vectors of the batch as the kernel's plan has, from `first` on.
void launch(Workspace &workspace, const Functor &functor, const Call &call, const OnHost &on_host,
            int table_words, PlannedKernel &kernel, int64_t first) {
  const int64_t count = kernel.plan.launch.count;
  workspace.table.clear();
  VectorOperand vectors[max_operands];
  for (int i = 0; i < functor.vectors.size; ++i) {
    const VectorArgument &x = call.vectors[i];
    const int64_t bytes = functor.vectors[i].element_bytes;
    vectors[i] = workspace.table.operand(x.from(first, bytes), call.n, count, bytes);
  }

  CoefficientOperand coefficients[max_operands];
  coefficients[0] = {};
  for (int i = 0; i < functor.coefficients.size; ++i) {
    const int words = functor.coefficients[i].words;
    const int64_t stride = call.coefficients[i].stride * words;
    const auto *data = static_cast<const uint64_t *>(call.coefficients[i].from(first, words).data);
    coefficients[i] = {data, stride, 0};
    if (on_host.coefficients[i]) {
      const int64_t offset = workspace.table.append(data, words, stride, stride == 0 ? 1 : count);
      coefficients[i] = {nullptr, stride == 0 ? 0 : words, offset};
    }
  }
  auto &table = workspace.table.send(table_words);
  for (int i = 0; i < functor.coefficients.size; ++i) {
    if (on_host.coefficients[i]) coefficients[i].data = table.uploaded;
  }

  ResultOperand results[max_operands];
  results[0] = {};
  workspace.results.expect(on_host.result_words * count);
  if (call.accumulators != nullptr) {
    results[0] = workspace.results.route(
        static_cast<uint64_t *>(call.accumulators) + first * on_host.result_words,
        on_host.result_words * count);
  }
  for (int i = 0; call.accumulators == nullptr && i < functor.results.size; ++i) {
    const int words = functor.results[i].words;
    uint64_t *data = static_cast<uint64_t *>(call.results[i]) + first * words;
    results[i] = on_host.results[i] ? workspace.results.route(data, words * count)
                                    : ResultOperand{data, false};
  }

  void *parameters[] = {&kernel.plan.launch, vectors, coefficients, results, &table};
  kernel.launch(parameters);
  workspace.results.collect(workspace.queue);
}

}  // namespace

PlannedKernel::PlannedKernel(Workspace &workspace, const Work &work, const Kernel &kernel)
    : workspace_(workspace),
      loaded_(workspace.device.load(kernel.code)),
      plan(cuda::plan(work, kernel,
                      {workspace.device.multiprocessors, loaded_.blocks_per_multiprocessor})) {
  plan.launch.tree = workspace.tree(plan.split.blocks, plan.split.fan_in);
}

void PlannedKernel::launch(void **parameters) const {
  const int64_t groups = ceil_div(plan.launch.count, plan.launch.vectors_per_block);
  const int64_t layers = ceil_div(groups, grid_y_limit);
  const dim3 grid(plan.split.blocks, ceil_div(groups, layers), layers);
  workspace_.launch(loaded_, grid, plan.threads, parameters);
}

void run_batch(Workspace &workspace, const Functor &functor, const Call &call) {
  const OnHost on_host = locate(workspace, functor, call);
  const auto [kernel, peels] = choose_kernel(functor, call);
  const Work work{functor, call.n, call.count, mostly_interleaved(functor, call)};
  PlannedKernel planned(workspace, work, kernel);
  planned.plan.launch.first_index = call.first_index;
  planned.plan.launch.peels = peels;
  planned.plan.launch.keeps_accumulators = call.accumulators != nullptr;
  const int64_t most = on_host.most_vectors();
  for (int64_t first = 0; first < call.count; first += most) {
    planned.plan.launch.count = std::min(most, call.count - first);
    launch(workspace, functor, call, on_host, kernel.table_words, planned, first);
  }
}

}  // namespace mvr::cuda
