// The CUDA back end: finds where a call's arguments lie, and launches its kernel.
#include <mvreduce/core/arithmetic.hpp>
#include <mvreduce/core/backend.hpp>
#include <mvreduce/core/errors.hpp>
#include <mvreduce/cuda/device.hpp>
#include <mvreduce/cuda/host_results.hpp>
#include <mvreduce/cuda/host_table.hpp>
#include <mvreduce/cuda/policy.hpp>

#include <algorithm>
#include <bitset>
#include <string>

namespace mvr::cuda {
namespace {

using namespace detail;
using std::int64_t;
using std::uint64_t;

constexpr int64_t grid_y_limit = 65535;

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

dim3 grid_for(const Plan &plan) {
  const int64_t groups = ceil_div(plan.launch.count, plan.launch.vectors_per_block);
  const int64_t layers = ceil_div(groups, grid_y_limit);
  return {plan.shares, static_cast<unsigned>(ceil_div(groups, layers)),
          static_cast<unsigned>(layers)};
}

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(cudaStream_t stream) : device_(stream) {
    check(cudaMemsetAsync(tickets_.get(), 0, ticket_count * sizeof(unsigned), stream),
          "clearing the counters");
    device_.synchronize();  // a graph of this context's calls may be launched on any stream
  }

  void run(const Functor &functor, const Call &call) override {
    if (functor.cuda == nullptr) {
      throw Error(MVR_UNAVAILABLE, "this functor was generated with --no-cuda");
    }
    const CurrentContext current(device_.context);
    const OnHost on_host = locate(functor, call);
    const Kernel &kernel = can_load_wide(functor, call) ? functor.cuda->wide : functor.cuda->narrow;
    const LoadedKernel &loaded = device_.load(kernel.resolve, block_threads);
    Plan whole =
        plan(functor, call, kernel, {device_.multiprocessors, loaded.blocks_per_multiprocessor});
    whole.launch.partials = partials_.get();
    whole.launch.tickets = tickets_.get();
    const int64_t most = on_host.most_vectors();
    for (int64_t first = 0; first < call.count; first += most) {
      whole.launch.count = std::min(most, call.count - first);
      launch(functor, call, on_host, loaded, whole, first);
    }
  }

  void synchronize() override {
    const CurrentContext current(device_.context);
    device_.synchronize();
  }

 private:
  [[nodiscard]] OnHost locate(const Functor &functor, const Call &call) const {
    for (int i = 0; call.n > 0 && i < functor.vectors.size; ++i) {
      const char *name = functor.vectors[i].name;
      if (!device_.holds(name, call.vectors[i].data)) {
        refuse(std::string(name) + " is in host memory, but the context is a CUDA context");
      }
    }
    OnHost on_host;
    for (int i = 0; i < functor.coefficients.size; ++i) {
      if (device_.holds(functor.coefficients[i].name, call.coefficients[i].data)) continue;
      on_host.coefficients.set(i);
      if (call.coefficients[i].stride != 0) on_host.table_words += functor.coefficients[i].words;
    }
    for (int i = 0; i < functor.results.size; ++i) {
      if (device_.holds(functor.results[i].name, call.results[i])) continue;
      if (on_host.results.none() && device_.is_capturing()) {
        refuse(std::string(functor.results[i].name) +
               " is in host memory, which a call cannot wait for while its stream is captured");
      }
      on_host.results.set(i);
      on_host.result_words += functor.results[i].words;
    }
    return on_host;
  }

  // Runs plan.launch.count vectors of the batch, from `first`.
  void launch(const Functor &functor, const Call &call, const OnHost &on_host,
              const LoadedKernel &kernel, Plan &plan, int64_t first) {
    const int64_t count = plan.launch.count;
    VectorOperand vectors[max_operands];
    for (int i = 0; i < functor.vectors.size; ++i) {
      const VectorArgument &x = call.vectors[i];
      const int64_t bytes = call.n > 0 ? functor.vectors[i].element_bytes : 0;
      vectors[i] = {first_element(x, first, call.n, bytes), x.inc * bytes, x.stride * bytes};
    }

    CoefficientOperand coefficients[max_operands];
    coefficients[0] = {};
    host_table_.clear();
    for (int i = 0; i < functor.coefficients.size; ++i) {
      const int words = functor.coefficients[i].words;
      const int64_t stride = call.coefficients[i].stride * words;
      const auto *data = static_cast<const uint64_t *>(call.coefficients[i].data) + first * stride;
      coefficients[i] = {data, stride, 0};
      if (on_host.coefficients[i]) {
        const int64_t offset = host_table_.append(data, words, stride, stride == 0 ? 1 : count);
        coefficients[i] = {nullptr, stride == 0 ? 0 : words, offset};
      }
    }
    auto &table = host_table_.send(device_, functor.cuda->table_words);
    for (int i = 0; i < functor.coefficients.size; ++i) {
      if (on_host.coefficients[i]) coefficients[i].data = table.uploaded;
    }

    ResultOperand results[max_operands];
    results[0] = {};
    host_results_.expect(on_host.result_words * count);
    for (int i = 0; i < functor.results.size; ++i) {
      const int words = functor.results[i].words;
      uint64_t *data = static_cast<uint64_t *>(call.results[i]) + first * words;
      results[i] = on_host.results[i] ? host_results_.route(data, words * count)
                                      : ResultOperand{data, false};
    }

    void *parameters[] = {&plan.launch, vectors, coefficients, results, &table};
    device_.launch(kernel, grid_for(plan), plan.threads, parameters);
    host_results_.collect(device_);
  }

  Device device_;
  DeviceArray<char> partials_ = allocate<char>(partials_bytes);
  DeviceArray<unsigned> tickets_ = allocate<unsigned>(ticket_count);
  HostTable host_table_;
  HostResults host_results_;
};

}  // namespace
}  // namespace mvr::cuda

std::unique_ptr<mvr::detail::Backend> mvr::detail::make_cuda_backend(void *stream) {
  return std::make_unique<cuda::CudaBackend>(static_cast<cudaStream_t>(stream));
}
