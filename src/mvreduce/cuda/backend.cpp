// The CUDA back end: finds where a call's arguments lie, and launches its kernel.
#include <mvreduce/core/backend.hpp>
#include <mvreduce/core/errors.hpp>
#include <mvreduce/cuda/blocks.hpp>
#include <mvreduce/cuda/workspace.hpp>

#include <algorithm>
#include <bitset>
#include <string>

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

void require_kernels(const Functor &functor) {
  if (functor.cuda == nullptr && !functor.is_inner_product) {
    throw Error(MVR_UNAVAILABLE, "this functor was generated with --no-cuda");
  }
}

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(cudaStream_t stream) : workspace_(stream) {}

  void run(const Functor &functor, const Call &call) override {
    require_kernels(functor);
    const CurrentContext current(device_.context);
    const OnHost on_host = locate(functor, call);
    const Kernel &kernel = can_load_wide(functor, call) ? functor.cuda->wide : functor.cuda->narrow;
    Plan whole = workspace_.plan_for(functor, call, kernel);
    const int64_t most = on_host.most_vectors();
    for (int64_t first = 0; first < call.count; first += most) {
      whole.launch.count = std::min(most, call.count - first);
      launch(functor, call, on_host, kernel, whole, first);
    }
  }

  void all_pairs(const Functor &functor, const BlockCall &call) override {
    require_kernels(functor);
    const CurrentContext current(device_.context);
    cuda::all_pairs(workspace_, functor, call);
  }

  void block_axpy(const VectorInfo &info, const BlockCall &call) override {
    const CurrentContext current(device_.context);
    cuda::block_axpy(workspace_, info, call);
  }

  void synchronize() override {
    const CurrentContext current(device_.context);
    device_.synchronize();
  }

 private:
  [[nodiscard]] OnHost locate(const Functor &functor, const Call &call) const {
    OnHost on_host;
    for (int i = 0; call.n > 0 && i < functor.vectors.size; ++i) {
      workspace_.require_on_device(functor.vectors[i].name, call.vectors[i], call.count);
      if (call.vectors[i].listed) ++on_host.table_words;
    }
    for (int i = 0; i < functor.coefficients.size; ++i) {
      if (device_.holds(functor.coefficients[i].name, call.coefficients[i].data)) continue;
      on_host.coefficients.set(i);
      if (call.coefficients[i].stride != 0) on_host.table_words += functor.coefficients[i].words;
    }
    for (int i = 0; i < functor.results.size; ++i) {
      if (!workspace_.is_host_result(functor.results[i].name, call.results[i])) continue;
      on_host.results.set(i);
      on_host.result_words += functor.results[i].words;
    }
    return on_host;
  }

  // Runs plan.launch.count vectors of the batch, from `first`.
  void launch(const Functor &functor, const Call &call, const OnHost &on_host, const Kernel &kernel,
              Plan &plan, int64_t first) {
    const int64_t count = plan.launch.count;
    workspace_.table.clear();
    VectorOperand vectors[max_operands];
    for (int i = 0; i < functor.vectors.size; ++i) {
      const VectorArgument &x = call.vectors[i];
      const int64_t bytes = functor.vectors[i].element_bytes;
      vectors[i] =
          workspace_.table.operand(call.n > 0 ? x.from(first, bytes) : x, call.n, count, bytes);
    }

    CoefficientOperand coefficients[max_operands];
    coefficients[0] = {};
    for (int i = 0; i < functor.coefficients.size; ++i) {
      const int words = functor.coefficients[i].words;
      const int64_t stride = call.coefficients[i].stride * words;
      const auto *data = static_cast<const uint64_t *>(call.coefficients[i].data) + first * stride;
      coefficients[i] = {data, stride, 0};
      if (on_host.coefficients[i]) {
        const int64_t offset =
            workspace_.table.append(data, words, stride, stride == 0 ? 1 : count);
        coefficients[i] = {nullptr, stride == 0 ? 0 : words, offset};
      }
    }
    auto &table = workspace_.table.send(device_, functor.cuda->table_words);
    for (int i = 0; i < functor.coefficients.size; ++i) {
      if (on_host.coefficients[i]) coefficients[i].data = table.uploaded;
    }

    ResultOperand results[max_operands];
    results[0] = {};
    workspace_.results.expect(on_host.result_words * count);
    for (int i = 0; i < functor.results.size; ++i) {
      const int words = functor.results[i].words;
      uint64_t *data = static_cast<uint64_t *>(call.results[i]) + first * words;
      results[i] = on_host.results[i] ? workspace_.results.route(data, words * count)
                                      : ResultOperand{data, false};
    }

    void *parameters[] = {&plan.launch, vectors, coefficients, results, &table};
    workspace_.launch(kernel, plan, parameters);
    workspace_.results.collect(device_);
  }

  Workspace workspace_;
  const Device &device_ = workspace_.device;
};

}  // namespace
}  // namespace mvr::cuda

std::unique_ptr<mvr::detail::Backend> mvr::detail::make_cuda_backend(void *stream) {
  return std::make_unique<cuda::CudaBackend>(static_cast<cudaStream_t>(stream));
}
