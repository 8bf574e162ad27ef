// Scans against plain loops.
#include <omp.h>
#include <mvreduce/mvreduce.hpp>

#include <cmath>

#include "batch.hpp"
#include "mvr_extra_functors.hpp"

namespace test {
namespace {

ON_BOTH_BACKENDS(Scans);

template <class T, class Combine>
std::vector<T> by_loop(std::vector<T> values, int64_t n, int flags, T identity, Combine combine) {
  for (std::size_t row = 0; row < values.size(); row += n) {
    T running = identity;
    for (int64_t step = 0; step < n; ++step) {
      T &value = values[row + ((flags & MVR_SCAN_BACKWARD) != 0 ? n - 1 - step : step)];
      const T before = std::exchange(running, combine(running, value));
      value = (flags & MVR_SCAN_EXCLUSIVE) != 0 ? before : running;
    }
  }
  return values;
}

template <class T>
std::vector<T> small_integers(std::size_t size, std::mt19937_64 &random) {
  std::vector<T> values(size);
  for (T &value : values) {
    value = static_cast<T>(static_cast<int>(random() % 9) - 4);
    if constexpr (std::is_class_v<T>) value.imag(static_cast<int>(random() % 3) - 1);
  }
  return values;
}

TEST_P(Scans, SumsAtEveryTileBoundary) {
  int flags = 0;
  const auto check = [&](auto zero) {
    using T = decltype(zero);
    for (const int64_t n : around_powers_of_two(15)) {
      const int64_t count = n < 70 ? 261 : n < 3000 ? 9 : 2;
      const auto values = small_integers<T>(n * count, random);
      const auto x = array(values), y = ++flags % 5 == 0 ? x : Array<T>(GetParam(), n * count);
      mvr::scan_sum(context(), x.batch(count), y.batch(count), flags % 4);
      ASSERT_EQ(y.values(), by_loop(values, n, flags, zero, std::plus<>()))
          << n << ", " << flags % 4;
    }
  };
  each_variant(check);
  check(std::int32_t{});
  check(std::uint32_t{});
  check(int64_t{});
}

TEST_P(Scans, ExtremesStartFromTheEndsOfTheType) {
  each_ordered_variant([&](auto zero) {
    using T = decltype(zero);
    using Limits = std::numeric_limits<T>;
    std::vector<T> values(2 * 9001);
    for (T &value : values) value = static_cast<T>(random_between(0, 1000000));
    const auto x = array(values), y = array(values);
    for (int flags = 0; flags < 4; ++flags) {
      const T top = Limits::has_infinity ? Limits::infinity() : Limits::max();
      mvr::scan_min(context(), x.batch(2), y.batch(2), flags);
      EXPECT_EQ(y.values(),
                by_loop(values, 9001, flags, top, [](T a, T b) { return std::min(a, b); }));
      const T bottom = Limits::has_infinity ? -top : Limits::min();
      mvr::scan_max(context(), x.batch(2), y.batch(2), flags);
      EXPECT_EQ(y.values(),
                by_loop(values, 9001, flags, bottom, [](T a, T b) { return std::max(a, b); }));
    }
  });
  const auto x = array<double>({1, nan, 3});
  mvr::scan_max(context(), x.batch(), x.batch());
  EXPECT_TRUE(x.values()[0] == 1 && std::isnan(x.values()[2]));
}

// On the GPU, 32 and 1,024 tiles of 4,096 are where the look-back gains a level.
TEST_P(Scans, LargeRowsKeepTheOrderOfAnOperatorThatDoesNotCommute) {
  int flags = 0;
  for (const int64_t n :
       {32 * 4096, 33 * 4096 + 1, 1024 * 4096, 1024 * 4096 + 1, 2085 * 4096 - 1}) {
    std::vector<int64_t> values(2 * n);
    for (int i = 1; i < 60; ++i) values[random_between(0, 2 * n - 1)] = i;
    const auto x = array(values), y = array(values);
    mvr::fill_forward(context(), x.batch(2), y.batch(2), flags % 4);
    ASSERT_TRUE(y.values() == by_loop(values, n, flags, int64_t{0},
                                      [](int64_t a, int64_t b) { return b != 0 ? b : a; }))
        << n;
    mvr::scan_sum(context(), x.batch(2), x.batch(2), flags % 4);
    ASSERT_TRUE(x.values() == by_loop(values, n, flags++, int64_t{0}, std::plus<>())) << n;
  }
}

TEST_P(Scans, AnyTwoLayouts) {
  for (int round = 0; round < 40; ++round) {
    const int64_t count = round == 0 ? 8200 : random_between(1, 40);
    const int64_t n = round == 0 ? 70 : random_between(1, round % 2 == 0 ? 80 : 5000);
    const Layout layouts[] = {{count, 1, 0}, {1, n + 5, 1}, {-2, 2 * n, 0}, {1, -n, 0}};
    const auto values = small_integers<Z>(n * count, random);
    const Batch<Z> x(GetParam(), values, n, count, layouts[round % 4]);
    Batch<Z> y(GetParam(), {0}, n, count, layouts[round / 4 % 4]);
    const auto flags = static_cast<int>(random_between(0, 3));
    mvr::scan_sum(context(), x.vectors(), y.vectors(), flags);
    y.fetch();
    const auto wanted = by_loop(values, n, flags, Z{}, std::plus<>());
    for (int64_t i = 0; i < n * count; ++i)
      ASSERT_EQ(y.at(i / n, i % n), Exact(wanted[i])) << round;
  }
}

TEST_P(Scans, InterleavedRowsOfEverySizeOfElement) {
  each_variant([&](auto zero) {
    using T = decltype(zero);
    for (const int64_t count : {2, 3, 7, 12, 16, 17, 70}) {
      for (const int64_t n : {65, 129, 512, 513, 9001}) {
        const auto values = small_integers<T>(n * count, random);
        Batch<T> x(GetParam(), values, n, count, {count, 1, 0});
        mvr::scan_sum(context(), x.vectors(), x.vectors());
        x.fetch();
        const auto wanted = by_loop(values, n, 0, T{}, std::plus<>());
        for (int64_t i = 0; i < n * count; ++i)
          ASSERT_EQ(x.at(i / n, i % n), Exact(wanted[i])) << n << " x " << count;
      }
    }
  });
}

TEST_P(Scans, LargeInterleavedRowsKeepTheirOrder) {
  int flags = 0;
  for (const auto &[n, count] : {std::pair<int64_t, int64_t>{600001, 2},
                                 {150000, 12},
                                 {9000, 173},
                                 {300, 5003},
                                 {3, 40009}}) {
    std::vector<int64_t> rows(n * count), columns(n * count);
    for (int i = 1; i < 40 * count; ++i) rows[random_between(0, n * count - 1)] = i;
    const auto interleave = [&, n = n, count = count](const std::vector<int64_t> &values) {
      for (int64_t i = 0; i < n * count; ++i) columns[i % n * count + i / n] = values[i];
      return columns;
    };
    const auto memory = array(interleave(rows));
    const mvr::Vectors x{memory.data(), n, count, count, 1};
    mvr::fill_forward(context(), x, x, ++flags % 4);
    rows = by_loop(rows, n, flags, int64_t{0}, [](int64_t a, int64_t b) { return b != 0 ? b : a; });
    ASSERT_TRUE(memory.values() == interleave(rows)) << n;
    mvr::scan_sum(context(), x, x, ++flags % 4);
    ASSERT_TRUE(memory.values() == interleave(by_loop(rows, n, flags, int64_t{0}, std::plus<>())))
        << n;
    ++flags;
  }
}

TEST_P(Scans, LargeSumsOfFloatsAddInDoubleAndRepeatTheirBits) {
  const auto ones = array(std::vector<float>(1 << 25, 1));
  mvr::scan_sum(context(), ones.batch(), ones.batch());
  EXPECT_EQ(ones.at((1 << 25) - 1), 1 << 25);

  const auto x = array(random_values<double>(5000000));
  const Array<double> first(GetParam(), 5000000), again(GetParam(), 5000000);
  mvr::scan_sum(context(), x.batch(), first.batch());
  const int usual = omp_get_max_threads();
  for (int run = 0; run < 20; ++run) {
    omp_set_num_threads(1 + run % 3);
    mvr::scan_sum(context(), x.batch(), again.batch());
    ASSERT_EQ(mvr::distance2(context(), first.batch(), again.batch())[0], 0);
  }
  omp_set_num_threads(usual);
}

TEST_P(Scans, WhatIsRefused) {
  const auto x = array<double>({1, 2, 3, 4});
  const auto integers = array<std::int32_t>({1, 2});
  EXPECT_EQ(refusal([&] { mvr::scan_sum(context(), x.batch(), x.batch(), 4); }),
            "mvr_scan_sum_d: flags is 4, which has a bit of no meaning");
  EXPECT_EQ(
      refusal([&] { mvr::scan_sum(context(), x.batch(2), mvr::Vectors{x.data(), 2, 2, 1, 0}); }),
      "mvr_scan_sum_d: y is written, so its elements must not overlap, but y_stride is 0");
  EXPECT_EQ(mvr_scan_sum_d(context().get(), 0, nullptr, 1, 0, nullptr, 1, 0, 3, 0), MVR_SUCCESS);
  context().set_reproducible(true);
  EXPECT_EQ(refusal([&] { mvr::scan_sum(context(), x.batch(), x.batch()); }),
            "mvr_scan_sum_d: context is reproducible, but this scan rounds, and would differ "
            "between processors");
  mvr::scan_min(context(), x.batch(2), x.batch(2));
  mvr::scan_sum(context(), integers.batch(), integers.batch());
  EXPECT_EQ(x.values(), (Doubles{1, 1, 3, 3}));
  EXPECT_EQ(integers.at(1), 3);
}

ON_BACKENDS(GpuScans, Backend::cuda);

TEST_P(GpuScans, LargeLengthsAndCounts) {
  constexpr int64_t wrap = int64_t{1} << 32, n = wrap + (1 << 14);
  const auto one = array<std::uint32_t>({1});
  const Array<std::uint32_t> y(GetParam(), n);
  mvr::scan_sum(context(), mvr::Vectors{one.data(), n, 1, 0, 0}, y.batch());
  for (const int64_t i :
       {int64_t{0}, wrap / 16 - 1, wrap / 16, wrap / 2 + 5, wrap - 1, wrap, n - 1}) {
    EXPECT_EQ(y.at(i), static_cast<std::uint32_t>(i + 1));
  }
  EXPECT_EQ(mvr::sum(context(), y.batch())[0],
            wrap / 2 * (wrap - 1) + (1 << 13) * int64_t{(1 << 14) + 1});

  const int64_t rows = n >> 14;  // of two tiles, and more than one launch takes
  mvr::scan_sum(context(), mvr::Vectors{one.data(), 1 << 14, rows, 0, 0}, y.batch(rows),
                MVR_SCAN_BACKWARD);
  EXPECT_EQ(mvr::sum(context(), y.batch(rows)),
            std::vector<int64_t>(rows, (1 << 13) * int64_t{(1 << 14) + 1}));
  EXPECT_EQ(y.at(n - 2), 2);
}

}  // namespace
}  // namespace test
