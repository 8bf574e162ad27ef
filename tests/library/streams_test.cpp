// A context among the caller's streams and devices.
#include <cuda.h>
#include <dlfcn.h>
#include <mvreduce/mvreduce.hpp>

#include "graphs.hpp"

namespace test {
namespace {

ON_BACKENDS(Streams, Backend::cuda);

TEST_P(Streams, ANewStreamFollowsTheOld) {
  const std::shared_ptr<CUstream_st> streams[] = {new_stream(), new_stream()};
  constexpr int64_t n = 1 << 20, rounds = 40;
  const auto x = array(Doubles(n, 1));
  const Array<double> y(GetParam(), n), sums(GetParam(), rounds);
  Doubles wanted;
  for (int round = 0; round < rounds; ++round) {
    context().set_stream(streams[round % 2].get());
    mvr::axpy(context(), 1, x.batch(), y.batch());
    mvr::sum(context(), y.batch(), sums.data() + round);
    wanted.push_back((round + 1.0) * n);
  }
  context().set_stream(nullptr);
  EXPECT_EQ(sums.values(), wanted);
}

TEST_P(Streams, AContextCanEnterACaptureAndAScanReplays) {
  const auto stream = new_stream();
  const auto x = array(Doubles(300000)), y = array(Doubles(300000));
  const Graph graph(stream.get(), [&] {
    context().set_stream(stream.get());
    mvr::scan_sum(context(), x.batch(), y.batch());
    context().set_stream(nullptr);
  });
  EXPECT_EQ(graph.nodes(), std::vector{cudaGraphNodeTypeKernel});
  for (int replay = 1; replay <= 10; ++replay) {
    x.set(0, replay);
    graph.launch();
    ASSERT_EQ(y.at(299999), replay);
  }
}

TEST_P(Streams, EachDeviceServesWhicheverIsCurrent) {
  int devices = 0, current = -1;
  cudaGetDeviceCount(&devices);
  for (int device = 0; device < devices; ++device) {
    cudaSetDevice(device);
    const mvr::Context gpu = mvr::Context::cuda();
    const auto x = array<double>({3, 4});
    cudaSetDevice((device + 1) % devices);
    EXPECT_EQ(mvr::nrm2(gpu, x.batch())[0], 5);
    cudaGetDevice(&current);
    EXPECT_EQ(current, (device + 1) % devices);
  }
}

// With one card, a second CUDA context stands in for a second device.
TEST_P(Streams, TheCallersCudaContextStaysCurrent) {
  const std::shared_ptr<void> driver(dlopen("libcuda.so.1", RTLD_LAZY), dlclose);
  const auto create =
      reinterpret_cast<decltype(&cuCtxCreate)>(dlsym(driver.get(), "cuCtxCreate_v4"));
  const auto destroy =
      reinterpret_cast<decltype(&cuCtxDestroy)>(dlsym(driver.get(), "cuCtxDestroy_v2"));
  const auto get =
      reinterpret_cast<decltype(&cuCtxGetCurrent)>(dlsym(driver.get(), "cuCtxGetCurrent"));
  const auto x = array(Doubles(100000, 1));
  auto gpu = std::make_unique<mvr::Context>(new_context());
  CUcontext other = nullptr, current = nullptr;
  ASSERT_EQ(create(&other, nullptr, 0, 0), CUDA_SUCCESS);
  gpu->set_host_vectors(true);
  mvr::scan_sum(*gpu, x.batch(), x.batch());
  EXPECT_EQ(mvr::max(*gpu, x.batch())[0], 100000);
  gpu.reset();
  get(&current);
  EXPECT_EQ(current, other);
  destroy(other);
}

}  // namespace
}  // namespace test
