// What only the MPI path promises: its number of collectives, and its errors.
#include <atomic>
#include <cstdlib>
#include <functional>
#include <thread>

#include "fixture.hpp"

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

class Mpi : public Ranks {
 protected:
  // The error that each rank gets, if all but the last are like the first.
  [[nodiscard]] std::string difference(const std::string &of_first,
                                       const std::string &of_last) const {
    return "the ranks' calls differ: rank 0 " + of_first + ", but rank " +
           std::to_string(ranks - 1) + " " + of_last;
  }
};
RUN_ON(Mpi, Backend::cpu, Backend::cuda);

TEST_P(Mpi, DifferentWindowsAndDirectionsFailOnAll) {
  if (ranks == 1) return;
  const auto x = array<double>({1});
  EXPECT_EQ(failure([&] { return mvr::sum(context().in_window(0, is_last() ? 3 : 2), x.batch()); }),
            difference("has a window with total = 2", "has a window with total = 3"));
  EXPECT_EQ(failure([&] {
              mvr::scan_sum(context(), x.batch(), x.batch(), is_last() ? MVR_SCAN_BACKWARD : 0);
            }),
            difference("calls mvr_scan_sum_d", "calls mvr_scan_sum_d backward"));
  EXPECT_EQ(x.at(0), 1);
}

TEST_P(Mpi, AFunctorOfSeveralPassesFailsOnAllRanksIfOneIsRefused) {
  const auto x = array<double>({3});
  double norm = 7;
  EXPECT_EQ(mvr_normalise_d(context().get(), 1, is_last() ? nullptr : x.data(), 1, 1, 1, &norm),
            is_last() ? MVR_INVALID_ARGUMENT : MVR_RUNTIME_ERROR);
  EXPECT_EQ(norm, 7);
  EXPECT_EQ(x.at(0), 3);
  expect_a_sound_sum();
}

TEST_P(Mpi, OneCollectiveACall) {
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
  EXPECT_EQ(made_by([&] { return mvr::sum(context().in_window(rank, 9), x.batch(5)); }), 1);
  const mvr::Vectors<double> a{x.data(), 1}, b{x.data() + 1, 1}, c{x.data() + 2, 1},
      d{x.data() + 3, 1};
  EXPECT_EQ(made_by([&] { return mvr::cg_step(context(), 0, 1, a, b, c, d); }), 2);
  double sums[2];
  EXPECT_EQ(made_by([&] { mvr::block_products(context(), {a, 1}, {c, 1}, {sums, 1, 1}, 2); }), 1);
  EXPECT_EQ(made_by([&] { mvr::gram_schmidt(context(), a, {b.data, 1}, c, {sums, 2}); }), 1);

  EXPECT_EQ(made_by([&] { mvr::iota(context(), share(x.data(), 1)); }), 1);
  mvr::mpi::set_first_index(context(), first);
  Doubles moment;
  EXPECT_EQ(made_by([&] { moment = mvr::survey(context(), 6, share(x.data(), 1)).moment; }), 1);
  EXPECT_EQ(moment[0], (n - 1) * n * (2 * n - 1));

  mvr::mpi::set_checking(context(), true);
  EXPECT_EQ(made_by([&] { return mvr::argmax(context(), x.batch()); }), 2);
  EXPECT_EQ(made_by([&] { mvr::scale(context(), 2, x.batch()); }), 0);
}

TEST_P(Mpi, DifferentCallsFailOnAll) {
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

TEST_P(Mpi, SmallCallsThatDifferInOtherWaysFailOnAll) {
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

TEST_P(Mpi, CheckingModeNamesAnyDifference) {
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

TEST_P(Mpi, ExtentsThatOneRankRefusesFailOnAll) {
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

TEST_P(Mpi, AnEmptyOrRefusedCallUsesUpTheStart) {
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

TEST_P(Mpi, AFailureInMpiIsAStatusAndLeavesTheErrorHandlers) {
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

TEST_P(Mpi, TheOperationAsksNothingOfMpi) {
  expect_a_sound_sum();
  EXPECT_EQ(calls_in_operation, 0);
}

TEST_P(Mpi, ThreadsReduceAtOnce) {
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
