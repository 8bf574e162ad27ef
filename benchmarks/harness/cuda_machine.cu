#include <algorithm>

#include "cuda_graph.hpp"
#include "cuda_support.hpp"
#include "machine.hpp"
#include "peers/peers.hpp"

namespace bench {
namespace {

using std::int64_t;

constexpr int threads = 256, blocks = 4096;

__device__ int64_t thread_index() { return int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ int64_t thread_count() { return int64_t{gridDim.x} * blockDim.x; }

template <class T>
__global__ void randomise_as(void *memory, int64_t count) {
  for (int64_t i = thread_index(); i < count; i += thread_count()) {
    static_cast<T *>(memory)[i] = static_cast<T>(random_at(i));
  }
}

__global__ void fill_with(double *memory, int64_t count, double value) {
  for (int64_t i = thread_index(); i < count; i += thread_count()) memory[i] = value;
}

// A thread takes 16 bytes of each array.
template <class T>
__global__ void stand_in_as(const void *p, const void *links, void *ap, int64_t packs) {
  constexpr int width = 16 / sizeof(T);
  struct alignas(16) Pack {
    T at[width];
  };
  const int64_t i = thread_index();
  if (i >= packs) return;
  const auto *u = static_cast<const Pack *>(links);
  const Pack a = u[i], b = u[packs + i], c = u[2 * packs + i];
  Pack value = static_cast<const Pack *>(p)[i];
  for (int k = 0; k < width; ++k) value.at[k] = stand_in(value.at[k], a.at[k], b.at[k], c.at[k]);
  static_cast<Pack *>(ap)[i] = value;
}

__global__ void do_nothing() {}

// `count` is a multiple of four times the threads of the grid.
__global__ void read_all(const uint4 *data, int64_t count, unsigned long long *never) {
  unsigned seen = 0;
  for (int64_t i = thread_index(); i < count; i += 4 * thread_count()) {
    uint4 words[4];
    for (int k = 0; k < 4; ++k) words[k] = data[i + k * thread_count()];
    for (const uint4 &word : words) seen |= word.x ^ word.y ^ word.z ^ word.w;
  }
  if (seen == 0) *never = 0;
}

__global__ void copy_all(uint4 *to, const uint4 *from) {
  to[thread_index()] = from[thread_index()];
}

// blockIdx.y is the call. Each of `lanes` threads adds its part of a vector to that vector's sums.
__global__ void add_up(const Reference *calls, int64_t lanes, Reference::Sums *sums) {
  const Reference call = calls[blockIdx.y];
  for (int64_t i = thread_index(); i < call.count * lanes; i += thread_count()) {
    const int64_t v = call.inc == 1 ? i / lanes : i % call.count;
    const Reference::Sums part = call.sum(v, call.inc == 1 ? i % lanes : i / call.count, lanes);
    atomicAdd(&sums[blockIdx.y * call.count + v].re, part.re);
    atomicAdd(&sums[blockIdx.y * call.count + v].im, part.im);
  }
}

__global__ void compare(const Reference *calls, const Reference::Sums *sums,
                        unsigned long long *wrong) {
  const Reference call = calls[blockIdx.y];
  for (int64_t v = thread_index(); v < call.count; v += thread_count()) {
    if (!call.agrees(v, sums[blockIdx.y * call.count + v])) atomicAdd(wrong, 1);
  }
}

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  return stream;
}

class CudaMachine final : public Machine {
 public:
  CudaMachine() {
    check(cudaEventCreate(&start_));
    check(cudaEventCreate(&stop_));
  }

  ~CudaMachine() override {
    cudaEventDestroy(start_);
    cudaEventDestroy(stop_);
    cudaStreamDestroy(stream_);
  }

  [[nodiscard]] std::string name() const override {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, 0));
    cudaFuncCache preference{};
    check(cudaDeviceGetCacheConfig(&preference));
    return properties.name +
           std::string(preference == cudaFuncCachePreferL1 ? ", preferring L1" : "");
  }
  [[nodiscard]] bool is_gpu() const override { return true; }
  [[nodiscard]] const mvr::Context &context() const override { return context_; }

  std::shared_ptr<char> allocate(int64_t bytes) override { return device_memory(bytes); }

  std::shared_ptr<char> allocate_on_host(int64_t bytes) override {
    void *memory = nullptr;
    check(cudaMallocHost(&memory, bytes));
    return {static_cast<char *>(memory), cudaFreeHost};
  }

  void randomise(void *memory, int64_t bytes, int part_bytes) override {
    const auto kernel = part_bytes == 2   ? randomise_as<SixteenBits>
                        : part_bytes == 4 ? randomise_as<float>
                                          : randomise_as<double>;
    kernel<<<blocks, threads, 0, stream_>>>(memory, bytes / part_bytes);
  }

  void fill(void *memory, int64_t doubles, double value) override {
    fill_with<<<blocks, threads, 0, stream_>>>(static_cast<double *>(memory), doubles, value);
  }

  void copy(void *to, const void *from, int64_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_));
    check(cudaStreamSynchronize(stream_));
  }

  void apply_stand_in(const void *p, const void *links, void *ap, int64_t bytes,
                      int part_bytes) override {
    const auto kernel = part_bytes == 2   ? stand_in_as<unsigned>
                        : part_bytes == 4 ? stand_in_as<float>
                                          : stand_in_as<double>;
    kernel<<<(bytes / 16 + threads - 1) / threads, threads, 0, stream_>>>(p, links, ap, bytes / 16);
  }

  std::function<void()> record(const std::function<void()> &work) override {
    return wilson::record_graph(stream_, work);
  }

  double time(const std::function<void()> &work) override {
    check(cudaEventRecord(start_, stream_));
    work();
    check(cudaEventRecord(stop_, stream_));
    check(cudaEventSynchronize(stop_));
    check(cudaGetLastError());
    float ms = 0;
    check(cudaEventElapsedTime(&ms, start_, stop_));
    return 1e3 * ms;
  }

  Limits limits(char *memory, int64_t bytes) override {
    Limits best{median_us(*this, [&] { do_nothing<<<1, 1, 0, stream_>>>(); }), 0, 0};
    const auto rate = [&](int64_t moved, const std::function<void()> &call) {
      return static_cast<double>(moved) / median_us(*this, call);
    };
    auto *words = reinterpret_cast<uint4 *>(memory);
    for (const int grid : {1024, 4096, 16384}) {
      const int64_t step = int64_t{4} * grid * threads, count = bytes / 16 / step * step;
      best.read_bytes_per_us =
          std::max(best.read_bytes_per_us, rate(16 * count, [&] {
                     read_all<<<grid, threads, 0, stream_>>>(words, count, counter());
                   }));
    }
    const int64_t half = bytes / 32 / threads * threads;
    best.copy_bytes_per_us = std::max(
        rate(32 * half,
             [&] { copy_all<<<half / threads, threads, 0, stream_>>>(words, words + half); }),
        rate(32 * half, [&] {
          check(cudaMemcpyAsync(words, words + half, 16 * half, cudaMemcpyDefault, stream_));
        }));
    return best;
  }

  cublasContext *cublas() override { return cublas_.handle(); }

  std::vector<Contender> peers(const Row &row, const Operands &sample, bool to_host) override {
    // Both fault on a complex double that is not aligned to its size.
    const auto address = reinterpret_cast<std::uintptr_t>(sample.vectors[0]);
    if (address % row.vectors[0].element_bytes != 0) return {};
    std::vector<Contender> all = cublas_peers(cublas_.handle(), row, sample, to_host);
    if (to_host) return all;
    for (const auto of_kind : {cub_peers, cub_statistics_peers, cub_scan_peers}) {
      for (Contender &peer : of_kind(stream_, row, sample)) all.push_back(std::move(peer));
    }
    return all;
  }

  std::vector<BlockContender> block_peers(char variant, const BlockOperands &sample) override {
    return cublas_block_peers(cublas_.handle(), variant, sample);
  }

  int64_t count_wrong(const std::vector<Reference> &references) override {
    const auto calls = static_cast<int64_t>(references.size());
    const int64_t count = references[0].count;
    const int64_t needed = calls * static_cast<int64_t>(sizeof(Reference) + 16 * count);
    if (needed > checking_bytes_) checking_ = device_memory(checking_bytes_ = 2 * needed);
    auto *sums = reinterpret_cast<Reference::Sums *>(checking_.get());
    auto *on_device = reinterpret_cast<Reference *>(sums + calls * count);
    copy(on_device, references.data(), calls * static_cast<int64_t>(sizeof(Reference)));
    check(cudaMemsetAsync(sums, 0, 16 * calls * count, stream_));
    check(cudaMemsetAsync(counter(), 0, sizeof *counter(), stream_));

    const int64_t lanes = std::clamp<int64_t>(references[0].n / 32, 1, 16384);
    const dim3 grid(std::min<int64_t>((count * lanes - 1) / threads + 1, blocks), calls);
    add_up<<<grid, threads, 0, stream_>>>(on_device, lanes, sums);
    compare<<<grid, threads, 0, stream_>>>(on_device, sums, counter());
    check(cudaGetLastError());
    int64_t wrong = 0;
    copy(&wrong, counter(), sizeof wrong);
    return wrong;
  }

 private:
  unsigned long long *counter() { return reinterpret_cast<unsigned long long *>(counter_.get()); }

  cudaStream_t stream_ = new_stream();
  mvr::Context context_ = mvr::Context::cuda(stream_);
  cudaEvent_t start_ = nullptr, stop_ = nullptr;
  Cublas cublas_{stream_};
  std::shared_ptr<char> counter_ = device_memory(8);
  std::shared_ptr<char> checking_;
  int64_t checking_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Machine> make_cuda_machine(bool prefers_l1) {
  if (prefers_l1) check(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1));
  return std::make_unique<CudaMachine>();
}

}  // namespace bench
