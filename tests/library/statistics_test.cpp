// Sums, extremes and statistics against plain loops, and the inputs on which they go wrong
// elsewhere.
#include <mvreduce/mvreduce.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "support.hpp"

namespace test {
namespace {

ON_BOTH_BACKENDS(Statistics);

using Integers = std::vector<int64_t>;

template <class T>
void expect_as_loops(const mvr::Context &context, const mvr::Vectors<T> &x, const T *values) {
  const auto stats = mvr::stats(context, x);
  const auto sums = mvr::sum(context, x);
  const Integers argmin = mvr::argmin(context, x), argmax = mvr::argmax(context, x);
  for (int64_t v = 0; v < x.count; ++v) {
    const T *first = values + v * x.stride, *last = first + x.n;
    const long double sum = std::accumulate(first, last, 0.0L), mean = sum / x.n;
    const long double spread = std::accumulate(first, last, 0.0L, [&](long double so_far, T value) {
      return so_far + (value - mean) * (value - mean);
    });
    ASSERT_EQ(argmin[v], std::min_element(first, last) - first) << x.n;
    ASSERT_EQ(argmax[v], std::max_element(first, last) - first) << x.n;
    ASSERT_EQ(stats.min[v], first[argmin[v]]);
    ASSERT_EQ(stats.max[v], first[argmax[v]]);
    ASSERT_EQ(sums[v], sum);
    ASSERT_DOUBLE_EQ(stats.mean[v], mean);
    ASSERT_NEAR(stats.variance[v], spread / x.n, 1e-12 * spread / x.n);
  }
}

// Whole numbers from a small range, so that sums are exact and extremes are tied.
TEST_P(Statistics, AtEveryTileBoundary) {
  each_ordered_variant([&](auto zero) {
    using T = decltype(zero);
    std::vector<T> values(3 * 65537);
    for (T &value : values)
      value = static_cast<T>(random_between(std::is_signed_v<T> ? -900 : 0, 900));
    const auto x = array(values);
    for (const int64_t n : around_powers_of_two(16)) {
      expect_as_loops(context(), mvr::Vectors{x.data(), n, 3}, values.data());
    }
    for (const int64_t n : {1, 3}) {  // enough of them that each gets one thread
      expect_as_loops(context(), mvr::Vectors{x.data(), n, 65537}, values.data());
    }
  });
}

TEST_P(Statistics, NothingToReduce) {
  const mvr::Vectors<float> none{nullptr, 0};
  const auto stats = mvr::stats(context(), none);
  EXPECT_EQ(bits(stats.min, stats.max, stats.mean, stats.variance),
            bits(Doubles{inf, -inf, nan, nan}));
  EXPECT_EQ(mvr::sum(context(), none)[0], 0);
  EXPECT_EQ(
      bits(mvr::argmin(context(), none), mvr::argmax(context(), none), mvr::iamax(context(), none)),
      bits(Integers(3, -1)));
  const mvr::Vectors<std::int32_t> no_integers{nullptr, 0};
  EXPECT_EQ(mvr::min(context(), no_integers)[0], INT64_MAX);
  EXPECT_TRUE(std::isnan(mvr::mean(context(), no_integers)[0]));
}

TEST_P(Statistics, IntegersAreNotCutShort) {
  EXPECT_EQ(mvr::sum(context(), array(std::vector<std::int32_t>(4, 1 << 30)).batch())[0],
            int64_t{1} << 32);
  EXPECT_EQ(mvr::max(context(), array<std::uint32_t>({1, UINT32_MAX}).batch())[0], UINT32_MAX);
  EXPECT_EQ(mvr::mean(context(), array<std::int32_t>({1, 2}).batch())[0], 1.5);
  const auto large = array<long long>({INT64_MAX - 1, INT64_MAX, INT64_MAX - 1, 3});
  EXPECT_EQ(mvr::argmax(context(), large.batch())[0], 1);
  EXPECT_EQ(mvr::mean(context(), large.batch())[0], 0x1.8p62);
  EXPECT_EQ(mvr::sum(context(), large.batch())[0], INT64_MAX - 1);
  EXPECT_EQ(mvr::mean(context(), array<int64_t>({INT64_MAX, -INT64_MAX + 1}).batch())[0], 0.5);
  EXPECT_EQ(mvr::argmax(context(), array(Integers(99, INT64_MIN)).batch())[0], 0);
}

TEST_P(Statistics, TheFirstNanWins) {
  const auto check = [&](auto one) {
    const auto x = array(std::vector(20003, one));
    x.set(7, inf);
    x.set(9, -inf);
    for (const int i : {20002, 12345, 4096, 4095, 31, 1, 0}) {
      x.set(i, nan);
      const auto stats = mvr::stats(context(), x.batch());
      EXPECT_EQ(bits(mvr::min(context(), x.batch()), mvr::max(context(), x.batch()), stats.min,
                     stats.max, stats.variance),
                bits(Doubles(5, nan)));
      EXPECT_EQ(bits(mvr::argmin(context(), x.batch()), mvr::argmax(context(), x.batch()),
                     mvr::iamax(context(), x.batch())),
                bits(Integers(3, i)));
    }
  };
  check(1.0F);
  check(1.0);
}

TEST_P(Statistics, IdentitiesAreNotFiniteAndTiesGoToTheFirst) {
  const auto infinities = array(Doubles(5000, inf));
  EXPECT_EQ(mvr::min(context(), infinities.batch())[0], inf);
  EXPECT_EQ(mvr::argmin(context(), infinities.batch())[0], 0);
  EXPECT_EQ(mvr::argmax(context(), infinities.batch())[0], 0);
  EXPECT_EQ(mvr::max(context(), array<float>({-7, -3, -5}).batch())[0], -3);
  EXPECT_EQ(mvr::argmax(context(), array<float>({-1, -0.0F, 0}).batch())[0], 1);
  const auto x = array<double>({1, 5, 5, 2});
  EXPECT_EQ(mvr::argmax(context(), mvr::Vectors{x.data(), 4, 1, -1, 0})[0], 1);
  EXPECT_EQ(mvr::iamax(context(), array<Z>({6, {3, -4}, -7}).batch())[0], 1);
}

// On the GPU, the elements before a vector's first 16-byte boundary are read last.
TEST_P(Statistics, TiesGoToTheFirstOfAVectorThatIsOutOfLine) {
  const auto x = array(std::vector<float>(1 << 16, 1));
  for (const int64_t n : {17, 101, 9001}) {
    EXPECT_EQ(mvr::argmax(context(), mvr::Vectors{x.data() + 1, n, 5}), Integers(5, 0));
  }
}

TEST_P(Statistics, TheVarianceSurvivesAnOffsetAndAnOutlier) {
  constexpr int64_t n = 100000;
  Doubles values(n);
  for (const bool reproducible : {false, true}) {
    context().set_reproducible(reproducible);
    for (const double offset : {1e9, -1e15}) {
      for (int64_t i = 0; i < n; ++i) values[i] = offset + static_cast<double>(i % 4);
      EXPECT_NEAR(mvr::stats(context(), array(values).batch()).variance[0], 1.25, 1e-13);
    }
    std::fill(values.begin(), values.end(), 1e9 + 0.1);
    values[0] = 0;
    const double wanted = values[1] * values[1] * (n - 1) / n / n;
    EXPECT_NEAR(mvr::stats(context(), array(values).batch()).variance[0], wanted, 1e-12 * wanted);
    EXPECT_EQ(mvr::stats(context(), array(Doubles(777, 1e300)).batch()).variance[0], 0);
    EXPECT_EQ(mvr::stats(context(), array<double>({1e300, -1e300}).batch()).variance[0], inf);
  }
}

TEST_P(Statistics, LargeLengthsGiveWholeIndices) {
  constexpr int64_t n = (int64_t{1} << 32) + 2048;
  const Array<float> x(GetParam(), n);
  x.set(n - 7, 1);
  EXPECT_EQ(mvr::argmax(context(), x.batch())[0], n - 7);
}

TEST_P(Statistics, ComponentsOfStructs) {
  struct Point {
    float x, y, z;
  };
  struct Padded {
    double a, b, c, unused;
  };
  std::vector<Point> points(10001, {1, 2, 3});
  points[77] = {-4, 9, 3};
  points[10000] = {6, -5, 3};
  const auto cloud = array(points);
  const auto box = mvr::bounds(context(), mvr::components(cloud.data(), 10001));
  EXPECT_EQ(box.min, (Doubles{-4, -5, 3}));
  EXPECT_EQ(box.max, (Doubles{6, 9, 3}));
  EXPECT_EQ(mvr::mean(context(), mvr::components(cloud.data(), 10001)), (Doubles{1, 2, 3}));

  const auto pairs = array<std::array<std::int32_t, 2>>({{1, 2}, {3, 4}});
  EXPECT_EQ(mvr::sum(context(), mvr::components(pairs.data(), 2)), (Integers{4, 6}));
  const auto padded = array<double>({1, 2, 3, nan, 4, 5, 6, nan});
  EXPECT_EQ(mvr::max(context(), mvr::components<double>(
                                    reinterpret_cast<const Padded *>(padded.data()), 2, 3)),
            (Doubles{4, 5, 6}));
}

}  // namespace
}  // namespace test
