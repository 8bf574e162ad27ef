// Vectors in host memory, reduced on the GPU.
#include <mvreduce/mvreduce.hpp>

#include "graphs.hpp"
#include "mvr_extra_functors.hpp"

namespace test {
namespace {

ON_BACKENDS(HostVectors, Backend::cuda);

std::vector<std::uint64_t> everything(const mvr::Context &context, const mvr::Vectors<double> &x,
                                      const mvr::Vectors<double> &y) {
  const auto stats = mvr::stats(context, x);
  const auto survey = mvr::survey(context, counting(x.count), x);
  const auto triples = mvr::triples(context, x);
  return bits(mvr::dotc(context, x, y), mvr::nrm2(context, x), mvr::argmin(context, x), stats.max,
              stats.mean, stats.variance, survey.moment, survey.first, survey.last,
              triples.heaviest, triples.mean, mvr::above_mean(context, x));
}

TEST_P(HostVectors, LargeArraysGiveTheBitsOfTheSameDataOnTheDevice) {
  context().set_host_vectors(true);
  context().set_reproducible(true);
  Doubles pageable = random_values<double>(7000000);  // four chunks
  const auto there = array(pageable);
  const auto pinned = pinned_copy(pageable);
  struct Shape {
    int64_t n, count, inc, stride;
  };
  for (const Shape s : {Shape{6999999, 1, 1, 0},
                        {3000000, 2, -1, 3000001},
                        {2300001, 3, 3, 1},
                        {3, 900000, 1, 7},
                        {3000, 2000, 2001, 1},
                        {999, 5000, 1, 1003},
                        {3000000, 2, 2, 0},
                        {3, 1, 1, 3}}) {
    const auto of = [&](double *data) { return mvr::Vectors{data, s.n, s.count, s.inc, s.stride}; };
    const auto wanted = everything(context(), of(there.data()), of(there.data()));
    EXPECT_TRUE(everything(context(), of(pageable.data()), of(pinned.get())) == wanted) << s.n;
    EXPECT_TRUE(everything(context(), of(pinned.get()), of(there.data())) == wanted) << s.n;
  }
}

TEST_P(HostVectors, LargeArraysTakeNoMoreDeviceMemory) {
  const std::size_t before = free_device_memory();
  context().set_host_vectors(true);
  const std::vector<float> ones(100000000, 1);
  EXPECT_EQ(mvr::sum(context(), mvr::Vectors{ones.data(), 100000000})[0], 1e8);
  EXPECT_LT(before, free_device_memory() + (64U << 20));
}

TEST_P(HostVectors, ListsBlocksAndNumbersOnTheDevice) {
  context().set_host_vectors(true);
  const Doubles a{1, 2}, b{3, 4};
  const double *const list[] = {b.data(), a.data()};
  const mvr::VectorList x{list, 2, 2};
  const auto factors = array<double>({10, 100}), results = array(Doubles(6));
  mvr::survey(context(), factors.data(), x, results.data(), results.data() + 2, results.data() + 4);
  EXPECT_EQ(results.values(), (Doubles{40, 200, 3, 1, 4, 2}));
  EXPECT_EQ(mvr::block_dotc(context(), x, x), (Doubles{25, 11, 11, 5}));
}

TEST_P(HostVectors, WhatIsRefused) {
  const auto stream = new_stream();
  const mvr::Context gpu = mvr::Context::cuda(stream.get());
  Doubles host{1, 2};
  const mvr::Vectors here{host.data(), 2};
  const auto there = array(host);
  gpu.set_host_vectors(true);
  EXPECT_EQ(refusal([&] { mvr::axpy(gpu, 1, here, there.batch()); }),
            "mvr_axpy_d: x is in host memory, but only calls that write no vector take that");
  double *const mixed[] = {there.data(), host.data()};
  EXPECT_EQ(refusal([&] { return mvr::sum(gpu, mvr::VectorList{mixed, 2, 2}); }),
            "mvr_sum_d_list: x[1] and x[0] are in different memories");
  const Graph graph(stream.get(), [&] {
    EXPECT_NE(refusal([&] { mvr::sum(gpu, here, there.data()); }).find("captured"),
              std::string::npos);
  });
  gpu.set_host_vectors(false);
  EXPECT_EQ(refusal([&] { return mvr::sum(gpu, here); }),
            "mvr_sum_d: x is in host memory, but the context is a CUDA context");
}

}  // namespace
}  // namespace test
