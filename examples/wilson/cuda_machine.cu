#include <stdexcept>

#include "machine.hpp"

namespace wilson {
namespace {

constexpr int threads = 128;

void check(cudaError_t error) {
  if (error != cudaSuccess)
    throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(error));
}

template <bool Adjoint, class R>
__global__ void dirac_kernel(Dirac<R> m, const Complex<R> *in, Complex<R> *out) {
  const int site = static_cast<int>(blockIdx.y * threads + threadIdx.x);
  if (site < m.lattice.sites()) m.template at<Adjoint>(static_cast<int>(blockIdx.x), site, in, out);
}

template <class R>
void launch(const Dirac<R> &m, bool adjoint, const Complex<R> *in, Complex<R> *out) {
  const dim3 grid(sources, (m.lattice.sites() + threads - 1) / threads);
  const auto kernel = adjoint ? dirac_kernel<true, R> : dirac_kernel<false, R>;
  kernel<<<grid, threads, 0, cudaStreamPerThread>>>(m, in, out);
  check(cudaGetLastError());
}

class CudaMachine final : public Machine {
 public:
  CudaMachine() : Machine(mvr::Context::cuda(cudaStreamPerThread)) {}

  std::shared_ptr<void> allocate(std::size_t bytes, const void *values) override {
    void *memory = nullptr;
    check(cudaMallocAsync(&memory, bytes, cudaStreamPerThread));
    std::shared_ptr<void> owned(memory, [](void *p) { cudaFreeAsync(p, cudaStreamPerThread); });
    check(values != nullptr
              ? cudaMemcpyAsync(memory, values, bytes, cudaMemcpyDefault, cudaStreamPerThread)
              : cudaMemsetAsync(memory, 0, bytes, cudaStreamPerThread));
    return owned;
  }

  void copy(void *to, const void *from, std::size_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cudaStreamPerThread));
    check(cudaStreamSynchronize(cudaStreamPerThread));
  }

  void apply(const Dirac<float> &m, bool adjoint, const Complex<float> *in,
             Complex<float> *out) override {
    launch(m, adjoint, in, out);
  }
  void apply(const Dirac<double> &m, bool adjoint, const Complex<double> *in,
             Complex<double> *out) override {
    launch(m, adjoint, in, out);
  }

  std::function<void()> record(const std::function<void()> &work) override {
    cudaGraph_t graph = nullptr;
    check(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeThreadLocal));
    work();
    check(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    const std::shared_ptr<CUgraph_st> recorded(graph, cudaGraphDestroy);
    cudaGraphExec_t ready = nullptr;
    check(cudaGraphInstantiate(&ready, graph));
    return [owned = std::shared_ptr<CUgraphExec_st>(ready, cudaGraphExecDestroy)] {
      check(cudaGraphLaunch(owned.get(), cudaStreamPerThread));
    };
  }
};

}  // namespace

std::unique_ptr<Machine> make_cuda_machine(int rank_on_node) {
  int cards = 0;
  if (cudaGetDeviceCount(&cards) == cudaSuccess && cards > 1)
    check(cudaSetDevice(rank_on_node % cards));
  return std::make_unique<CudaMachine>();
}

}  // namespace wilson
