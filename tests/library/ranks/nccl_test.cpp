// What only the NCCL path promises: calls that do not wait, graphs, and a time limit.
#include <algorithm>
#include <chrono>
#include <future>

#include "../graphs.hpp"
#include "fixture.hpp"
#include "nccl_support.hpp"

namespace test {
namespace {

class Nccl : public Ranks {
 protected:
  void SetUp() override {
    Ranks::SetUp();
    if (IsSkipped()) return;
    stream = new_stream();
    context().set_stream(stream.get());
  }

  std::shared_ptr<CUstream_st> stream;
};
RUN_ON(Nccl, Backend::cuda);

// A call of each kind, whose results all lie in one array.
void each_kind(const mvr::Context &context, const mvr::Vectors<double> &x, double *out,
               bool starts) {
  const auto next = [&]() -> const mvr::Context & {
    if (starts) context.start();
    return context;
  };
  mvr::nrm2(next(), x, out);
  mvr::argmax(next(), x, reinterpret_cast<int64_t *>(out + 3));
  mvr::stats(next(), x, out + 6, out + 9, out + 12, out + 15);
  mvr::survey(next(), counting(3), x, out + 18, out + 21, out + 24);
  mvr::block_dotc(next(), x, x, out + 27, 4);
  mvr::block_distance(next(), x, x, out + 39, 4);
  mvr::above_mean(context, x, reinterpret_cast<int64_t *>(out + 51));
  context.wait();
}

TEST_P(Nccl, GraphsGiveTheBitsOfDirectCallsAndOfOneProcess) {
  const auto x = array(Doubles(3 * n));
  for (const bool reproducible : {true, false}) {
    for (const bool starts : {false, true}) {
      context().set_reproducible(reproducible);
      const auto direct = array(Doubles(54, 7)), replayed = array(Doubles(54, 7));
      const Graph graph(stream.get(),
                        [&] { each_kind(context(), share(x.data(), 3), replayed.data(), starts); });
      for (int replay = 0; replay < 2; ++replay) {
        Doubles values = wide_values<double>(3 * n), wanted(54, 7);
        copy(GetParam(), x.data(), values.data(), values.size() * sizeof(double));
        graph.launch();
        each_kind(context(), share(x.data(), 3), direct.data(), false);
        context().synchronize();
        EXPECT_EQ(bits(replayed.values()), bits(direct.values()));
        each_kind(alone, {values.data(), n, 3}, wanted.data(), false);
        EXPECT_TRUE(!reproducible || bits(replayed.values()) == bits(wanted));
      }
    }
  }
}

TEST_P(Nccl, AGraphHoldsSeveralPassesWindowsArraysAndScans) {
  context().set_reproducible(true);
  Doubles values = random_values<double>(n * 4 * 3), wanted{5, 0, 7, 7, 7, 7, 7};
  const auto x = array(values), out = array(wanted), ranked = array(Doubles{1.0 + rank, 0});
  const auto gathered = array(Doubles(ranks));
  const auto steps = [&](const mvr::Context &on, double *all, double *results, int64_t begin,
                         int64_t own) {
    const auto of = [&](int i) { return mvr::Vectors{all + n * 3 * i + begin, own, 3, 1, n}; };
    mvr::cg_step(on, results, 0, of(0), of(1), of(2), of(3), results);
    mvr::recentre(on, 0.5, mvr::Vectors{all + 3 * n + begin, own / 3}, results + 3,
                  reinterpret_cast<int64_t *>(results + 6));
  };
  const Graph graph(stream.get(), [&] {
    steps(context(), x.data(), out.data(), first, length);
    mvr::sum(context().in_window(rank, ranks), mvr::Vectors{ranked.data(), 1}, gathered.data());
    mvr::scan_max(context(), mvr::Vectors{ranked.data(), 1}, mvr::Vectors{ranked.data() + 1, 1},
                  MVR_SCAN_BACKWARD);
  });
  for (int replay = 0; replay < 2; ++replay) {
    graph.launch();
    steps(alone, values.data(), wanted.data(), 0, n);
  }
  context().synchronize();
  EXPECT_EQ(bits(out.values()), bits(wanted));
  EXPECT_EQ(gathered.values(), counting(ranks));
  EXPECT_EQ(ranked.at(1), ranks);

  // Between ranks that meet over a network, NCCL adds host nodes of its own.
  const std::vector<cudaGraphNodeType> nodes = graph.nodes();
  EXPECT_EQ(std::count(nodes.begin(), nodes.end(), cudaGraphNodeTypeMemcpy), 0);
  EXPECT_TRUE(ranks > 1 || std::count(nodes.begin(), nodes.end(), cudaGraphNodeTypeHost) == 0);
}

TEST_P(Nccl, CallsReturnWhileTheStreamIsHeldUp) {
  const auto x = array(Doubles(3 * n, 1)), out = array(Doubles(54, 7));
  each_kind(context(), share(x.data(), 3), out.data(), true);  // NCCL connects, and kernels load
  context().synchronize();
  std::promise<void> release;
  std::future<void> released = release.get_future();
  cudaLaunchHostFunc(
      stream.get(),
      [](void *wait) {
        static_cast<std::future<void> *>(wait)->wait_for(std::chrono::seconds(20));
      },
      &released);
  each_kind(context(), share(x.data(), 3), out.data(), true);
  EXPECT_EQ(cudaStreamQuery(stream.get()), cudaErrorNotReady);
  release.set_value();
  context().synchronize();
}

TEST_P(Nccl, AStartedCollectiveDoesNotHoldUpTheCallersKernels) {
  const auto x = array<double>({1}), out = array<double>({7});
  const auto start = [&] {
    context().start();
    mvr::sum(context(), x.batch(), out.data());
    mvr::scale(context(), 2, x.batch());
  };
  start();
  context().synchronize();
  // The last rank starts only once the others' streams have run dry.
  if (!is_last()) start();
  EXPECT_EQ(cudaStreamSynchronize(stream.get()), cudaSuccess);
  MPI_Barrier(MPI_COMM_WORLD);
  if (is_last()) start();
  context().synchronize();
  EXPECT_EQ(out.at(0), 2 * ranks);
  EXPECT_EQ(x.at(0), 4);
}

TEST_P(Nccl, AnotherRanksFailureComesUpAtTheNextWait) {
  const auto x = array<double>({3}), out = array<double>({7});
  for (const bool reproducible : {false, true}) {
    context().set_reproducible(reproducible);
    for (const auto call :
         {+[](mvr_context *on, double *v, double *to) { return mvr_nrm2_d(on, 1, v, 1, 1, 1, to); },
          +[](mvr_context *on, double *v, double *to) {
            return mvr_normalise_d(on, 1, v, 1, 1, 1, to);
          }}) {
      out.set(0, 7);
      EXPECT_EQ(call(context().get(), is_last() ? nullptr : x.data(), out.data()),
                is_last() ? MVR_INVALID_ARGUMENT : MVR_SUCCESS);
      EXPECT_EQ(mvr_synchronize(context().get()), is_last() ? MVR_SUCCESS : MVR_RUNTIME_ERROR);
      expect_a_sound_sum();
    }
  }
  if (ranks == 1) return;
  EXPECT_EQ(failure([&] {
              return is_last() ? mvr::min(context(), x.batch()) : mvr::max(context(), x.batch());
            }),
            "the ranks' calls have differed since the last wait");
  expect_a_sound_sum();
}

TEST_P(Nccl, RefusesWhatItCannotDo) {
  EXPECT_EQ(refusal([&] { mvr::nccl::set_communicator(alone, nccl_world()); }),
            "mvr_nccl_set_communicator: context is a CPU context, and NCCL joins only GPUs");
  EXPECT_EQ(mvr_nccl_set_timeout(context().get(), 0), MVR_INVALID_ARGUMENT);
  const auto x = array<double>({1}), out = array<double>({7});
  context().start();
  mvr::sum(context(), x.batch(), out.data());
  const Graph graph(stream.get(), [&] {
    EXPECT_NE(refusal([&] { context().wait(); }).find("a reduction from before"),
              std::string::npos);
  });
  context().synchronize();
  EXPECT_EQ(out.at(0), ranks);
}

TEST_P(Nccl, ARankThatNeverComesIsAnErrorAndNoHang) {
  if (ranks == 1) return;
  const auto x = array<double>({1}), out = array<double>({7});
  for (const bool replays : {false, true}) {
    ncclComm_t own = new_nccl_world();
    mvr::nccl::set_communicator(context(), own);
    expect_a_sound_sum();
    mvr::nccl::set_timeout(context(), 1);
    {
      const auto sum = [&] { mvr::sum(context(), x.batch(), out.data()); };
      const auto graph = replays ? std::make_unique<Graph>(stream.get(), sum) : nullptr;
      if (!is_last()) {
        replays ? graph->launch() : sum();
        EXPECT_EQ(cudaStreamSynchronize(stream.get()), cudaSuccess);  // which the watchdog ends
        EXPECT_NE(failure([&] { context().synchronize(); }).find("can no longer be used"),
                  std::string::npos);
        EXPECT_NE(failure(sum).find("can no longer be used"), std::string::npos);
      }
    }
    MPI_Barrier(MPI_COMM_WORLD);
    leave();
    EXPECT_EQ(ncclCommAbort(own), ncclSuccess);
  }
}

}  // namespace
}  // namespace test
