// Run under mpirun. Each rank has an uneven share of the vectors, and the second of several has
// none.
#include <omp.h>
#include <mvreduce/mpi.hpp>
#include <mvreduce/mvreduce.hpp>

#include <atomic>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <thread>
#include <tuple>

#include "mvr_extra_functors.hpp"
#include "support.hpp"

namespace {
thread_local int collectives = 0;
bool types_fail = false;

// Runs the library's operation, and counts what it asks of MPI's types meanwhile.
MPI_User_function *library_operation = nullptr;
thread_local bool is_in_operation = false;
std::atomic<int> calls_in_operation = 0;
void watched_operation(void *earlier, void *later, int *count, MPI_Datatype *type) {
  is_in_operation = true;
  library_operation(earlier, later, count, type);
  is_in_operation = false;
}
}  // namespace

// MPI's profiling interface lets a program count its libraries' calls, and spoil them.
int MPI_Allreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  ++collectives;
  return PMPI_Allreduce(from, to, count, type, op, comm);
}
int MPI_Op_create(MPI_User_function *operation, int commutes, MPI_Op *op) {
  library_operation = operation;
  return PMPI_Op_create(watched_operation, commutes, op);
}
int MPI_Type_get_attr(MPI_Datatype type, int key, void *value, int *found) {
  calls_in_operation += is_in_operation ? 1 : 0;
  return PMPI_Type_get_attr(type, key, value, found);
}
int MPI_Type_contiguous(int count, MPI_Datatype old, MPI_Datatype *type) {
  return PMPI_Type_contiguous(types_fail ? -1 : count, old, type);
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

  [[nodiscard]] bool is_last() const { return rank == ranks - 1; }

  // The error that each rank gets, if all but the last are like the first.
  [[nodiscard]] std::string difference(const std::string &of_first,
                                       const std::string &of_last) const {
    return "the ranks' calls differ: rank 0 " + of_first + ", but rank " +
           std::to_string(ranks - 1) + " " + of_last;
  }

  void expect_a_sound_sum() {
    const auto x = array<double>({1});
    double result = 7;
    mvr::sum(context(), x.batch(), &result);
    EXPECT_EQ(result, ranks);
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

TEST_P(Ranks, BatchesOfBlocksHaveTheBitsOfOneProcess) {
  constexpr int64_t m = 3, batch = 2;
  std::vector<Z> values = random_values<Z>((m + 1) * batch * n);
  const std::vector<Z> a = random_values<Z>(m);
  const auto own = array(values);
  const auto sums = [&](const mvr::Context &on, const mvr::Vectors<Z> &x) {
    const mvr::Vectors y{x.n > 0 ? x.data + m * n : nullptr, x.n};
    std::vector<Z> results(20, 7);
    mvr::block_products(on, {x, (m + 1) * n}, {y, (m + 1) * n}, {results.data(), m, 5}, batch);
    mvr::gram_schmidt(on, {x, (m + 1) * n}, {a.data(), m}, {y, (m + 1) * n},
                      {&results[10], m + 1, 5}, batch);
    return results;
  };
  for (const bool reproducible : {true, false}) {
    context().set_reproducible(reproducible);
    const int before = collectives;
    const std::vector<Z> ours = sums(context(), share(own.data(), m)),
                         wanted = sums(alone, {values.data(), n, m});
    EXPECT_TRUE(reproducible || collectives == before + 2);
    for (std::size_t i = 0; i < ours.size(); ++i)
      EXPECT_LE(std::abs(ours[i] - wanted[i]), reproducible ? 0 : 1e-9);
  }
}

TEST_P(Ranks, FunctorsOfSitesHaveTheBitsOfOneProcess) {
  constexpr int64_t count = 2, weights = 3;
  context().set_reproducible(true);
  Doubles points = random_values<double>(count * 3 * n);
  const auto own_points = array(points);
  mvr_runs runs{};
  runs.first = first;
  runs.length = length;
  const auto ours =
      mvr::recentre(context().over(runs), 0.5, mvr::Vectors{own_points.data(), n, count});
  const auto wanted = mvr::recentre(alone, 0.5, mvr::Vectors{points.data(), n, count});
  EXPECT_EQ(bits(ours.centre, ours.farthest), bits(wanted.centre, wanted.farthest));

  const std::vector<Z> x = random_values<Z>(count * 2 * n), w = random_values<Z>(weights * n);
  const auto own_x = array(x), own_w = array(w);
  const mvr::Vectors<const Z> whole{x.data(), n, count}, whole_w{w.data(), n, weights};
  const mvr::Vectors<Z> fields{own_x.data(), n, count}, w_share = share(own_w.data(), weights);
  const std::vector<Z> matrix = mvr::block_overlap(alone, whole, whole, whole_w);
  EXPECT_EQ(bits(mvr::overlap(context().over(runs), fields, fields, w_share),
                 mvr::block_overlap(context().over(runs), fields, fields, w_share)),
            bits(mvr::overlap(alone, whole, whole, whole_w), matrix));
  context().set_reproducible(false);
  const std::vector<Z> plain = mvr::block_overlap(context().over(runs), fields, fields, w_share);
  for (std::size_t i = 0; i < matrix.size(); ++i) EXPECT_LT(std::abs(plain[i] - matrix[i]), 1e-10);

  runs.length += is_last() ? 1 : 0;
  EXPECT_THROW(std::ignore = mvr::recentre(context().over(runs), 0.5,
                                           mvr::Vectors{own_points.data(), n, count}),
               mvr::Error);
  expect_a_sound_sum();
}

TEST_P(Ranks, EachPassThatReducesIsOneCollectiveAndHasTheBitsOfOneProcess) {
  context().set_reproducible(true);
  for (const bool x_is_p : {false, true}) {
    std::vector<Doubles> whole;
    std::vector<Array<double>> own;
    while (own.size() < 4) own.push_back(array(whole.emplace_back(random_values<double>(3 * n))));
    Doubles rr{5, 0, 7};
    const auto own_rr = array(rr);
    const int x = x_is_p ? 0 : 2;
    const auto all = [&](int i) { return mvr::Vectors{whole[i].data(), n, 3}; };
    const auto part = [&](int i) { return share(own[i].data(), 3); };
    mvr::cg_step(alone, rr.data(), 0, all(0), all(1), all(x), all(3), rr.data());
    collectives = 0;
    context().start();
    mvr::cg_step(context(), own_rr.data(), 0, part(0), part(1), part(x), part(3), own_rr.data());
    EXPECT_EQ(collectives, 2);
    EXPECT_EQ(bits(own_rr.values()), bits(rr));
    for (int i = 0; i < 4; ++i) {
      const Doubles got = own[i].values();
      for (int64_t at = first; at < 3 * n; at += n)
        EXPECT_TRUE(std::equal(got.data() + at, got.data() + at + length, whole[i].data() + at));
    }
  }
}

TEST_P(Ranks, AFunctorOfSeveralPassesFailsOnAllRanksIfOneIsRefused) {
  const auto x = array<double>({3});
  double norm = 7;
  EXPECT_EQ(mvr_normalise_d(context().get(), 1, is_last() ? nullptr : x.data(), 1, 1, 1, &norm),
            is_last() ? MVR_INVALID_ARGUMENT : MVR_RUNTIME_ERROR);
  EXPECT_EQ(norm, 7);
  EXPECT_EQ(x.at(0), 3);
  expect_a_sound_sum();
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

  EXPECT_EQ(made_by([&] { mvr::iota(context(), share(x.data(), 1)); }), 1);
  mvr::mpi::set_first_index(context(), first);
  Doubles moment;
  EXPECT_EQ(made_by([&] { moment = mvr::survey(context(), 6, share(x.data(), 1)).moment; }), 1);
  EXPECT_EQ(moment[0], (n - 1) * n * (2 * n - 1));

  mvr::mpi::set_checking(context(), true);
  EXPECT_EQ(made_by([&] { return mvr::argmax(context(), x.batch()); }), 2);
  EXPECT_EQ(made_by([&] { mvr::scale(context(), 2, x.batch()); }), 0);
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
  EXPECT_EQ(mvr_sum_d(context().get(), 1, is_last() ? nullptr : x.data(), 1, 1, 1, &result),
            is_last() ? MVR_INVALID_ARGUMENT : MVR_RUNTIME_ERROR);
  EXPECT_EQ(result, 7);
  EXPECT_EQ(refusal([&] { mvr::scan_sum(context(), x.batch(), x.batch()); }),
            "mvr_scan_sum_d: context has a communicator, and scans do not cross ranks");
  EXPECT_EQ(mvr::sum(context(), x.batch())[0], ranks);
  mvr::mpi::set_communicator(context(), MPI_COMM_NULL);
  EXPECT_EQ(mvr::sum(context(), x.batch())[0], 1);
}

// Why `call` fails, without the name of the function.
template <class Call>
std::string failure(const Call &call, mvr_status status = MVR_RUNTIME_ERROR) {
  try {
    call();
  } catch (const mvr::Error &error) {
    EXPECT_EQ(error.status(), status);
    const std::string message = error.what();
    return message.substr(message.find(": ") + 2);
  }
  return "no failure";
}

TEST_P(Ranks, DifferentCallsFailOnAll) {
  if (ranks == 1) return;
  for (const int64_t count : {1, 12, 400}) {
    const auto doubles = array(Doubles(3 * count, 1));
    const auto floats = array(std::vector<float>(3 * count, 1));
    const mvr::Vectors<double> x = doubles.batch(count);
    Doubles results(count, 7);
    double *out = results.data();
    EXPECT_EQ(
        failure([&] { is_last() ? mvr::max(context(), x, out) : mvr::norm2(context(), x, out); }),
        difference("calls mvr_norm2_d", "calls mvr_max_d"));
    EXPECT_EQ(failure([&] {
                is_last() ? mvr::sum(context(), floats.batch(count), out)
                          : mvr::sum(context(), x, out);
              }),
              difference("calls mvr_sum_d", "calls mvr_sum_s"));
    context().set_reproducible(is_last());
    const std::string modes = difference("is in the default mode", "is in reproducible mode");
    EXPECT_EQ(failure([&] { mvr::sum(context(), x, out); }), modes);
    context().start();
    mvr::sum(context(), x, out);
    EXPECT_EQ(failure([&] { context().wait(); }), modes);
    context().set_reproducible(false);
    EXPECT_EQ(results, Doubles(count, 7));
  }
  expect_a_sound_sum();
}

TEST_P(Ranks, SmallCallsThatDifferInOtherWaysFailOnAll) {
  if (ranks == 1) return;
  const auto x = array(Doubles(6, 1));
  EXPECT_EQ(failure([&] { return mvr::sum(context(), x.batch(is_last() ? 3 : 2)); }),
            difference("has count = 2", "has count = 3"));
  const mvr::Vectors<double> two{x.data(), 2, 2}, three{x.data(), 2, 3};
  EXPECT_EQ(failure([&] {
              return mvr::block_dotc(context(), is_last() ? three : two, is_last() ? two : three);
            }),
            difference("has m = 2 and k = 3", "has m = 3 and k = 2"));
  EXPECT_EQ(failure([&] {
              return is_last() ? mvr::survey(context(), 1, two).first : mvr::sum(context(), two);
            }),
            difference("calls mvr_sum_d", "calls mvr_survey_d"));
  if (is_last()) mvr::mpi::set_first_index(context(), 0);
  EXPECT_EQ(failure([&] { return mvr::survey(context(), 1, two); }),
            difference("has not stated its first index", "has stated its first index"));
  mvr::mpi::set_checking(context(), is_last());
  EXPECT_EQ(failure([&] { return mvr::sum(context(), two); }),
            difference("is not in checking mode", "is in checking mode"));
}

TEST_P(Ranks, AListMeetsAStridedBatch) {
  const auto x = array<double>({1, 2});
  const double *listed[] = {x.data(), x.data() + 1};
  EXPECT_EQ(is_last() ? mvr::sum(context(), mvr::VectorList{listed, 1, 2})
                      : mvr::sum(context(), x.batch(2)),
            (Doubles{1.0 * ranks, 2.0 * ranks}));
}

TEST_P(Ranks, CheckingModeNamesAnyDifference) {
  if (ranks == 1) return;
  setenv("MVREDUCE_MPI_CHECK", "1", 1);
  mvr::mpi::set_communicator(context(), MPI_COMM_WORLD);
  unsetenv("MVREDUCE_MPI_CHECK");
  const auto x = array(Doubles(5000, 1));
  const auto batch = [&](int64_t count) { return mvr::Vectors{x.data(), 1, count}; };
  for (const auto &counts : {std::pair{0, 1}, {1, 0}, {2, 5000}}) {
    EXPECT_EQ(failure([&] {
                return mvr::sum(context(), batch(is_last() ? counts.second : counts.first));
              }),
              difference("has count = " + std::to_string(counts.first),
                         "has count = " + std::to_string(counts.second)));
  }
  EXPECT_EQ(failure([&] { return mvr::block_dotc(context(), batch(2), batch(is_last() ? 0 : 2)); }),
            difference("has m = 2 and k = 2", "has m = 2 and k = 0"));
  if (is_last()) context().start();
  EXPECT_EQ(failure([&] { return mvr::sum(context(), batch(1)); }),
            difference("has not called mvr_start", "has called mvr_start"));
  context().set_reproducible(is_last());
  EXPECT_EQ(failure([&] { return mvr::sum(context(), batch(5000)); }),
            difference("is in the default mode", "is in reproducible mode"));
  context().set_reproducible(false);
  EXPECT_TRUE(mvr::sum(context(), batch(0)).empty());
  expect_a_sound_sum();
}

TEST_P(Ranks, ExtentsThatOneRankRefusesFailOnAll) {
  const auto values = array(Doubles(10000, 1));
  const auto expect = [&](const auto &call, const std::string &function, const std::string &why) {
    EXPECT_EQ(
        failure(call, is_last() ? MVR_INVALID_ARGUMENT : MVR_RUNTIME_ERROR),
        is_last() ? why : "a rank's call of " + function + " failed, and its message says why");
  };
  for (const bool checks : {false, true}) {
    mvr::mpi::set_checking(context(), checks);
    for (const int64_t count : {2, 5000}) {
      const mvr::Vectors<double> x{values.data(), 2, count},
          y{values.data(), is_last() ? 1 : 2, count};
      const std::string lengths = "y has n = 1, but x has 2";
      expect([&] { return mvr::dotc(context(), x, y); }, "mvr_dotc_d", lengths);
      expect([&] { return mvr::block_dotc(context(), x, mvr::Vectors{y.data, y.n, 2}); },
             "mvr_block_dotc_d", lengths);
      expect([&] { return mvr::survey(context(), counting(is_last() ? 1 : count), x); },
             "mvr_survey_d", "a has count = 1, but x has " + std::to_string(count));
    }
    double result = 7;
    EXPECT_EQ(mvr_sum_d(context().get(), 1, values.data(), 1, 1, is_last() ? -1 : 1, &result),
              is_last() ? MVR_INVALID_ARGUMENT : MVR_RUNTIME_ERROR);
    if (is_last()) {  // this call stays local
      EXPECT_EQ(refusal([&] { mvr::scale(context(), counting(2), values.batch()); }),
                "mvr_scale_d: a has count = 2, but x has 1");
    }
    expect_a_sound_sum();
  }
}

TEST_P(Ranks, AnEmptyOrRefusedCallUsesUpTheStart) {
  const auto x = array<double>({1, 1});
  const mvr::Vectors<double> none{x.data(), 1, 0}, one{x.data(), 1}, negative{x.data(), 1, -1};
  double unused = 7;
  const std::function<void()> calls[] = {
      [&] { mvr::sum(context(), none, &unused); },
      [&] { mvr::block_dotc(context(), one, none, &unused, 1); },
      [&] { EXPECT_THROW(mvr::sum(context(), negative, &unused), mvr::Error); },
      [&] { EXPECT_THROW(mvr::block_dotc(context(), negative, one, &unused, 1), mvr::Error); },
      [&] { EXPECT_THROW(mvr::dotc(context(), one, x.batch(), &unused), mvr::Error); }};
  for (const auto &call : calls) {
    context().start();
    call();
    expect_a_sound_sum();
    context().wait();
  }
  context().start();
  EXPECT_THROW(mvr::sum(context(), mvr::Vectors<double>{nullptr, 1}, &unused), mvr::Error);
  expect_a_sound_sum();
  EXPECT_THROW(context().wait(), mvr::Error);
  EXPECT_EQ(unused, 7);
}

bool is_fatal(MPI_Comm communicator) {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_get_errhandler(communicator, &handler);
  const bool fatal = handler == MPI_ERRORS_ARE_FATAL;
  MPI_Errhandler_free(&handler);
  return fatal;
}

TEST_P(Ranks, AFailureInMpiIsAStatusAndLeavesTheErrorHandlers) {
  MPI_Comm uncopyable = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &uncopyable);
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(
      [](MPI_Comm, int, void *, void *, void *, int *) -> int { return MPI_ERR_OTHER; },
      MPI_COMM_NULL_DELETE_FN, &key, nullptr);
  MPI_Comm_set_attr(uncopyable, key, nullptr);
  EXPECT_EQ(mvr_mpi_set_communicator(context().get(), uncopyable), MVR_RUNTIME_ERROR);

  const auto x = array<double>({1});
  types_fail = true;
  EXPECT_EQ(failure([&] { return mvr::sum(context(), x.batch()); }).substr(0, 4), "MPI:");
  types_fail = false;

  EXPECT_TRUE(is_fatal(uncopyable) && is_fatal(MPI_COMM_WORLD) && is_fatal(MPI_COMM_SELF));
  expect_a_sound_sum();
  MPI_Comm_free(&uncopyable);
  MPI_Comm_free_keyval(&key);
}

TEST_P(Ranks, TheOperationAsksNothingOfMpi) {
  expect_a_sound_sum();
  EXPECT_EQ(calls_in_operation, 0);
}

TEST_P(Ranks, ThreadsReduceAtOnce) {
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  if (level != MPI_THREAD_MULTIPLE) GTEST_SKIP() << "this needs --thread-multiple";
  const mvr::Context second = new_context();
  mvr::mpi::set_communicator(second, MPI_COMM_WORLD);
  const auto x = array(Doubles(1000, rank + 1));
  const auto each_size = [&](const auto &reduce, double wanted) {
    for (int64_t count = 1; count <= 1000; count += 37) {
      EXPECT_EQ(reduce(mvr::Vectors{x.data(), 1, count}), Doubles(count, wanted));
    }
  };
  std::thread other([&] { each_size([&](const auto &v) { return mvr::max(second, v); }, ranks); });
  each_size([&](const auto &v) { return mvr::sum(context(), v); }, ranks * (ranks + 1) / 2.0);
  other.join();
  EXPECT_TRUE(is_fatal(MPI_COMM_WORLD));
}

}  // namespace
}  // namespace test

int main(int argc, char **argv) {
  const bool multiple = argc > 1 && std::string(argv[1]) == "--thread-multiple";
  int provided = 0;
  MPI_Init_thread(&argc, &argv, multiple ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, &provided);
  omp_set_num_threads(1);
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
