// Run under mpirun. Each rank has an uneven share of the vectors, and the second of several has
// none.
#include <omp.h>
#include <mvreduce/mpi.hpp>
#include <mvreduce/mvreduce.hpp>

#include <cmath>

#include "mvr_extra_functors.hpp"
#include "support.hpp"

namespace {
int collectives = 0;
}

// MPI's profiling interface lets a program count its libraries' calls.
int MPI_Allreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  ++collectives;
  return PMPI_Allreduce(from, to, count, type, op, comm);
}
int MPI_Exscan(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  ++collectives;
  return PMPI_Exscan(from, to, count, type, op, comm);
}

namespace test {
namespace {

class Ranks : public OnBackend {
 protected:
  static constexpr int64_t n = 9000;

  void SetUp() override {
    OnBackend::SetUp();
    if (IsSkipped()) return;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const std::vector<int64_t> cuts[] = {
        {0, n}, {0, 33, n}, {0, 7002, 7002, n}, {0, 3, 3, 4098, n}};
    first = cuts[ranks - 1][rank];
    length = cuts[ranks - 1][rank + 1] - first;
    mvr::mpi::set_communicator(context(), MPI_COMM_WORLD);
    alone.set_reproducible(true);
  }

  template <class T>
  [[nodiscard]] mvr::Vectors<T> share(T *whole, int64_t count) const {
    return {length > 0 ? whole + first : nullptr, length, count, 1, n};
  }

  int rank = 0, ranks = 0;
  int64_t first = 0, length = 0;
  mvr::Context alone = mvr::Context::cpu();
};
RUN_ON(Ranks, Backend::cpu, Backend::cuda);

std::vector<std::uint64_t> everything(const mvr::Context &context, const mvr::Vectors<double> &x) {
  const auto stats = mvr::stats(context, x);
  const auto survey = mvr::survey(context, counting(x.count), x);
  const auto triples = mvr::triples(context, x);
  return bits(mvr::nrm2(context, x), mvr::argmax(context, x), stats.min, stats.max, stats.mean,
              stats.variance, survey.moment, survey.first, survey.last, triples.heaviest,
              triples.mean, mvr::block_dotc(context, x, x), mvr::block_distance(context, x, x));
}

TEST_P(Ranks, ReproducibleResultsHaveTheBitsOfOneProcess) {
  context().set_reproducible(true);
  Doubles x = wide_values<double>(5 * n);
  const auto wanted = everything(alone, {x.data(), n, 5});
  EXPECT_EQ(everything(context(), share(array(x).data(), 5)), wanted);
  context().set_host_vectors(true);
  EXPECT_EQ(everything(context(), share(x.data(), 5)), wanted);
  std::vector<C> z = wide_values<C>(2 * n);
  EXPECT_EQ(bits(mvr::dotu(context(), share(z.data(), 2), share(z.data(), 2))),
            bits(mvr::dotu(alone, mvr::Vectors{z.data(), n, 2}, mvr::Vectors{z.data(), n, 2})));
}

TEST_P(Ranks, PlainResultsAreCloseAndTheSameOnEachRank) {
  Doubles x = random_values<double>(5 * n);
  const auto wanted = everything(alone, {x.data(), n, 5}),
             got = everything(context(), share(array(x).data(), 5));
  auto of_first_rank = got;
  MPI_Bcast(of_first_rank.data(), static_cast<int>(got.size()), MPI_UINT64_T, 0, MPI_COMM_WORLD);
  EXPECT_EQ(got, of_first_rank);
  for (std::size_t i = 0; i < got.size(); ++i) {
    double ours = 0, theirs = 0;  // an index becomes a subnormal, and has to be equal
    std::memcpy(&ours, &got[i], sizeof ours);
    std::memcpy(&theirs, &wanted[i], sizeof theirs);
    EXPECT_NEAR(ours, theirs, 1e-10 * std::fabs(theirs)) << i;
  }
}

TEST_P(Ranks, TiesNanAndNothingAreAsOnOneRank) {
  Doubles values(2 * n, -2);
  values[n + 8000] = values[n + 8500] = nan;
  const auto x = array(values);
  EXPECT_EQ(mvr::argmax(context(), share(x.data(), 2)), (std::vector<int64_t>{0, 8000}));
  EXPECT_EQ(bits(mvr::max(context(), share(x.data(), 2))), bits(Doubles{-2, nan}));
  EXPECT_EQ(mvr::argmin(context(), mvr::Vectors<double>{nullptr, 0})[0], -1);
  EXPECT_EQ(mvr::mean(context(), array<int64_t>({INT64_MAX}).batch())[0], 0x1p63);
}

TEST_P(Ranks, OneCollectiveACall) {
  const auto x = array(Doubles(200000));
  const auto made_by = [](const auto &call) {
    collectives = 0;
    call();
    return collectives;
  };
  EXPECT_EQ(made_by([&] { return mvr::stats(context(), x.batch(100000)); }), 1);
  EXPECT_EQ(made_by([&] { return mvr::argmax(context(), x.batch()); }), 1);
  EXPECT_EQ(made_by([&] { return mvr::block_distance(context(), x.batch(5), x.batch(5)); }), 1);
  EXPECT_EQ(made_by([&] { mvr::scale(context(), 2, x.batch()); }), 0);

  mvr::iota(context(), share(x.data(), 1));
  mvr::mpi::set_first_index(context(), first);
  Doubles moment;
  EXPECT_EQ(made_by([&] { moment = mvr::survey(context(), 6, share(x.data(), 1)).moment; }), 1);
  EXPECT_EQ(moment[0], (n - 1) * n * (2 * n - 1));
}

TEST_P(Ranks, StartedCallsEndAtTheWaitWithTheCoefficientsOfTheirStart) {
  const auto x = array(Doubles(2 * n, 1)), a = array<double>({2, nan, 4}),
             results = array(Doubles(13, 7));
  double *out = results.data();
  context().start();
  mvr::survey(context(), mvr::Coefficients{a.data() + 2, -2}, share(x.data(), 2), out, out + 2,
              out + 4);
  context().start();
  mvr::block_dotc(context(), share(x.data(), 2), share(x.data(), 2), out + 6, 3);
  a.set(0, 0);
  mvr::sum(context(), share(x.data(), 1), out + 12);
  EXPECT_EQ(results.values(), (Doubles{7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, n}));
  context().wait();
  EXPECT_EQ(results.values(),
            (Doubles{2.0 * n * (n - 1), 1.0 * n * (n - 1), 1, 1, 1, 1, n, n, 7, n, n, 7, n}));
  context().start();
  EXPECT_EQ(mvr::sum(context(), share(x.data(), 1))[0], n);
}

TEST_P(Ranks, ACallThatOneRankRefusesFailsOnAll) {
  const auto x = array<double>({1});
  double result = 7;
  const bool is_last = rank == ranks - 1;
  EXPECT_EQ(mvr_sum_d(context().get(), 1, is_last ? nullptr : x.data(), 1, 1, 1, &result),
            is_last ? MVR_INVALID_ARGUMENT : MVR_RUNTIME_ERROR);
  EXPECT_EQ(result, 7);
  EXPECT_EQ(refusal([&] { mvr::scan_sum(context(), x.batch(), x.batch()); }),
            "mvr_scan_sum_d: context has a communicator, and scans do not cross ranks");
  EXPECT_EQ(mvr::sum(context(), x.batch())[0], ranks);
  mvr::mpi::set_communicator(context(), MPI_COMM_NULL);
  EXPECT_EQ(mvr::sum(context(), x.batch())[0], 1);
}

}  // namespace
}  // namespace test

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  omp_set_num_threads(1);
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
