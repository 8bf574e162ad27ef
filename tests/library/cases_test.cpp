// Inputs on which reduction libraries are known to go wrong.
#include <omp.h>
#include <mvreduce/mvreduce.hpp>

#include <cfloat>
#include <cmath>
#include <numeric>
#include <thread>

#include "batch.hpp"

namespace test {
namespace {

ON_BOTH_BACKENDS(Cases);

TEST_P(Cases, TheFirstVectorIsConjugated) {
  const auto check = [&](auto zero) {
    using T = decltype(zero);
    const auto x = array<T>({{1, 2}, {3, 4}}), y = array<T>({{5, 6}, {7, 8}});
    EXPECT_EQ(mvr::dotc(context(), x.batch(), y.batch())[0], Z(70, -8));
    EXPECT_EQ(mvr::dotu(context(), x.batch(), y.batch())[0], Z(-18, 68));
    EXPECT_EQ(mvr::redot(context(), x.batch(), y.batch())[0], 70);
  };
  check(C{});
  check(Z{});
}

TEST_P(Cases, NothingToReduce) {
  const mvr::Vectors<Z> none{nullptr, 0, 2};
  const auto results = array<Z>({7, 7});
  mvr::dotc(context(), none, none, results.data());
  EXPECT_EQ(results.values(), std::vector<Z>(2, 0));
  EXPECT_EQ(mvr::nrm2(context(), none), Doubles(2, 0));
  EXPECT_EQ(mvr::norm_inf(context(), none), Doubles(2, 0));
  EXPECT_EQ(mvr::cg_update(context(), 1, none, none, none, none).rr, Doubles(2, 0));
  EXPECT_TRUE(std::isnan(mvr::heavy_quark_residual(context(), none, none)[1]));
}

TEST_P(Cases, NoVectors) {
  double result = 7;
  EXPECT_EQ(mvr_norm2_d(context().get(), 5, nullptr, 1, 5, 0, &result), MVR_SUCCESS);
  EXPECT_EQ(mvr_norm2_d(context().get(), 5, nullptr, 1, 5, 0, nullptr), MVR_SUCCESS);
  EXPECT_EQ(result, 7);
}

TEST_P(Cases, MoreVectorsThanTheGridHasRows) {
  const Doubles values = counting(524281);
  EXPECT_EQ(mvr::asum(context(), array(values).batch(524281)), values);
}

TEST_P(Cases, LargeCountOfBlocks) {
  constexpr int64_t count = 65536 * 256 + 77;
  const Array<float> x(GetParam(), count);
  const Array<double> results(GetParam(), count);
  x.set(count - 1, 3);
  x.set(count / 2, 2);
  mvr::asum(context(), x.batch(count), results.data());
  const Doubles got = results.values();
  EXPECT_EQ(got.back(), 3);
  EXPECT_EQ(got[count / 2], 2);
  EXPECT_EQ(std::accumulate(got.begin(), got.end(), 0.0), 5);
}

// The zeros are never written, so on the host they take no memory.
TEST_P(Cases, LargeLengthsAndOffsets) {
  constexpr int64_t wrap = int64_t{1} << 32, n = wrap + 2048;
  const Array<float> x(GetParam(), n);
  x.set(5, 1);
  x.set(wrap / 2 + 1, 2);
  x.set(wrap + 5, 4);
  x.set(n - 1, 8);
  EXPECT_EQ(mvr::asum(context(), x.batch())[0], 15);
  EXPECT_EQ(mvr::asum(context(), mvr::Vectors{x.data() + 5, 2, 1, wrap, 0})[0], 5);
  const Doubles sums = mvr::asum(context(), x.batch(n / 1024));
  EXPECT_EQ(sums.front(), 1);
  EXPECT_EQ(sums[wrap / 1024], 4);
  EXPECT_EQ(sums.back(), 8);
  EXPECT_EQ(std::accumulate(sums.begin(), sums.end(), 0.0), 15);
}

TEST_P(Cases, Alignment) {
  const Batch<float> x(GetParam(), {1}, 1024, 3, {1, 1027, 1}),
      y(GetParam(), {1}, 1024, 3, {1, 1024, 2});
  EXPECT_EQ(mvr::dotc(context(), x.vectors(), y.vectors()), Doubles(3, 1024));
  const Batch<Z> z(GetParam(), {{3, 4}}, 1024, 1, {1, 0, 1});
  EXPECT_EQ(mvr::norm1(context(), z.vectors())[0], 5 * 1024);
}

TEST_P(Cases, NormsNeitherOverflowNorUnderflow) {
  const auto nrm2 = [&](const auto &values) {
    return mvr::nrm2(context(), array(values).batch())[0];
  };
  EXPECT_EQ(nrm2(std::vector<float>{1e20F, 1, 1}), 1e20F);
  EXPECT_EQ(nrm2(std::vector<float>{FLT_TRUE_MIN}), FLT_TRUE_MIN);
  EXPECT_DOUBLE_EQ(nrm2(Doubles{3e200, 4e200}), 5e200);
  EXPECT_DOUBLE_EQ(nrm2(Doubles{3e-200, 4e-200}), 5e-200);
  EXPECT_EQ(nrm2(Doubles{DBL_MAX, 1, DBL_MIN}), DBL_MAX);
  EXPECT_EQ(nrm2(Doubles{3 * DBL_TRUE_MIN, 4 * DBL_TRUE_MIN}), 5 * DBL_TRUE_MIN);
  EXPECT_EQ(nrm2(Doubles{0, -inf}), inf);
  EXPECT_EQ(nrm2(Doubles{inf, -inf, 1e300}), inf);
}

// At some exponent, 3 and 4 fall on the two sides of each threshold between ranges.
TEST_P(Cases, NormsAtEveryExponent) {
  std::vector<Z> values;
  Doubles wanted;
  for (int exponent = -1074; exponent <= 1021; ++exponent) {
    values.emplace_back(std::ldexp(3, exponent), std::ldexp(-4, exponent));
    wanted.push_back(std::ldexp(5, exponent));
  }
  const auto x = array(values);
  const auto each = x.batch(static_cast<int64_t>(values.size()));
  EXPECT_EQ(mvr::nrm2(context(), each), wanted);
  EXPECT_EQ(mvr::norm1(context(), each), wanted);
  EXPECT_EQ(mvr::norm_inf(context(), each), wanted);
}

TEST_P(Cases, LargeSumOfFloatsIsNotCutShort) {
  const auto x = array(std::vector<float>(1 << 25, 1));
  EXPECT_EQ(mvr::asum(context(), x.batch())[0], 1 << 25);
  EXPECT_EQ(mvr::dotc(context(), x.batch(), x.batch())[0], 1 << 25);
}

TEST_P(Cases, NanIsNeverDropped) {
  each_variant([&](auto zero) {
    using T = decltype(zero);
    const auto x = array(std::vector<T>(20003, 1)), ones = array(std::vector<T>(20003, 1));
    for (const int i : {0, 1, 31, 32, 4095, 4096, 12345, 20001, 20002}) {
      x.set(i, static_cast<T>(nan));
      EXPECT_TRUE(std::isnan(mvr::norm_inf(context(), x.batch())[0])) << i;
      EXPECT_TRUE(std::isnan(mvr::nrm2(context(), x.batch())[0])) << i;
      const auto deviation = mvr::max_deviation(context(), x.batch(), ones.batch());
      EXPECT_TRUE(std::isnan(deviation.absolute[0]) && std::isnan(deviation.relative[0])) << i;
      x.set(i, 1);
    }
  });
}

TEST_P(Cases, TwoMeaningsOfTheComplexOneNorm) {
  const auto x = array<Z>({{3, 4}, 5});
  EXPECT_EQ(mvr::norm1(context(), x.batch())[0], 10);
  EXPECT_EQ(mvr::asum(context(), x.batch())[0], 12);
}

TEST_P(Cases, LargeNumberOfRunsGiveTheSameBits) {
  const auto x = array(Doubles(250000, 0.1));
  const double first = mvr::asum(context(), x.batch())[0];
  EXPECT_NEAR(first, 25000, 1e-9);
  for (int run = 0; run < 1000; ++run) ASSERT_EQ(mvr::asum(context(), x.batch())[0], first);
}

TEST_P(Cases, TheNumberOfThreadsDoesNotChangeTheBits) {
  const auto x = array(random_values<double>(300000));
  const Doubles first = mvr::norm2(context(), x.batch(3));
  const int usual = omp_get_max_threads();
  for (const int threads : {1, 3, 7}) {
    omp_set_num_threads(threads);
    EXPECT_EQ(mvr::norm2(context(), x.batch(3)), first);
  }
  omp_set_num_threads(usual);
}

TEST_P(Cases, ContextsShareNoScratch) {
  const auto sum_often = [&](double value) {
    const mvr::Context own = new_context();
    const auto x = array(Doubles(100000, value));
    for (int run = 0; run < 100; ++run) ASSERT_EQ(mvr::asum(own, x.batch())[0], 100000 * value);
  };
  std::thread other(sum_often, 1);
  sum_often(2);
  other.join();
}

TEST_P(Cases, ChangingShapesAndRefusedCallsLeaveNoTrace) {
  const auto x = array(Doubles(1 << 18, 1));
  for (int round = 0; round < 60; ++round) {
    const int64_t count = random_between(1, 40), n = random_between(0, (1 << 18) / count);
    EXPECT_EQ(mvr_asum_d(context().get(), n, x.data(), 1, n, count, nullptr), MVR_INVALID_ARGUMENT);
    EXPECT_EQ(mvr::asum(context(), mvr::Vectors{x.data(), n, count}), Doubles(count, n));
  }
}

TEST_P(Cases, EachVectorOfASplitBatchUsesItsOwnCoefficient) {
  for (const int64_t count : {12, 96, 97, 501, 4001, 600000}) {
    Doubles a(count), wanted(count);
    for (int64_t v = 0; v < count; ++v) {
      a[v] = static_cast<double>(v);
      wanted[v] = (a[v] + 3) * (a[v] + 3);
    }
    const auto x = array(Doubles(count, 1)), a_there = array(a);
    const Array<double> z(GetParam(), count);
    const auto ones = x.batch(count);
    EXPECT_EQ(mvr::combine_norm2(context(), a, ones, 3, ones, z.batch(count)), wanted);
    EXPECT_EQ(mvr::combine_norm2(context(), a_there.data(), ones, 3, ones, z.batch(count)), wanted);
  }
}

// The caller reuses its array as soon as each call has returned.
TEST_P(Cases, LargeCountsOfCoefficientsAndResultsOnTheHost) {
  for (const int64_t count : {700, 4096, 131073, 700001}) {
    const auto ones = array(Doubles(count, 1)), y = array(Doubles(count, 0));
    Doubles a = counting(count);
    for (int call = 0; call < 6; ++call) {
      mvr::axpy(context(), a, ones.batch(count), y.batch(count));
      for (double &value : a) value *= 2;
    }
    const Doubles wanted = counting(count);
    std::transform(wanted.begin(), wanted.end(), a.begin(),
                   [](double first) { return 63 * first; });
    EXPECT_TRUE(mvr::sum(context(), y.batch(count)) == a) << count;
  }
}

TEST_P(Cases, AnyValueCanBeAResultOnTheHost) {
  const auto x = array<double>({-inf, nan, 0, inf}), ones = array(Doubles(4, 1));
  const Doubles got = mvr::dotu(context(), x.batch(4), ones.batch(4));
  EXPECT_EQ(got[0], -inf);
  EXPECT_TRUE(std::isnan(got[1]));
  EXPECT_EQ(got[2], 0);
  EXPECT_EQ(got[3], inf);
}

}  // namespace
}  // namespace test
