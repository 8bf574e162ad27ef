// The inner products and norms against plain loops in long double.
#include <mvreduce/mvreduce.hpp>

#include "batch.hpp"

namespace test {
namespace {

struct Wanted {
  Exact dotu, dotc;
  long double products = 0, norm2 = 0, norm1 = 0, norm_inf = 0, asum = 0;

  void add(Exact x, Exact y) {
    const long double a = x.real(), b = x.imag(), c = y.real(), d = y.imag();
    const long double modulus = std::sqrt(a * a + b * b);
    dotu += Exact(a * c - b * d, a * d + b * c);
    dotc += Exact(a * c + b * d, a * d - b * c);
    products += (std::abs(a) + std::abs(b)) * (std::abs(c) + std::abs(d));
    norm2 += a * a + b * b;
    norm1 += modulus;
    norm_inf = std::max(norm_inf, modulus);
    asum += std::abs(a) + std::abs(b);
  }
};

class Reductions : public OnBackend {
 protected:
  void check(int64_t n, int64_t count, Layout x_layout, Layout y_layout) {
    each_variant([&](auto zero) { check_as<decltype(zero)>(n, count, x_layout, y_layout); });
  }

 private:
  template <class T>
  void check_as(int64_t n, int64_t count, Layout x_layout, Layout y_layout) {
    if (HasFailure()) return;
    SCOPED_TRACE(testing::Message() << sizeof(T) << "-byte elements, " << n << " x " << count
                                    << ", x: " << x_layout << ", y: " << y_layout);
    const std::size_t distinct = std::min<int64_t>(n * count, 10007) + 1;
    const Batch<T> xs(GetParam(), random_values<T>(distinct), n, count, x_layout);
    const Batch<T> ys(GetParam(), random_values<T>(distinct + 2), n, count, y_layout);
    const auto x = xs.vectors(), y = ys.vectors();
    const auto dotu = mvr::dotu(context(), x, y), dotc = mvr::dotc(context(), x, y);
    const auto redot = mvr::redot(context(), x, y);
    const auto norm2 = mvr::norm2(context(), x), nrm2 = mvr::nrm2(context(), x);
    const auto norm1 = mvr::norm1(context(), x), asum = mvr::asum(context(), x);
    const auto norm_inf = mvr::norm_inf(context(), x);
    for (int64_t v = 0; v < count && !HasFailure(); ++v) {
      Wanted wanted;
      for (int64_t i = 0; i < n; ++i) wanted.add(xs.at(v, i), ys.at(v, i));
      // The same bound for floats as for doubles, since both are accumulated in double.
      const auto expect = [&](const char *name, Z got, Exact exact, long double size) {
        EXPECT_LE(std::abs(Exact(got) - exact), 4e-15L * size) << name << " of vector " << v;
      };
      expect("dotu", dotu[v], wanted.dotu, wanted.products);
      expect("dotc", dotc[v], wanted.dotc, wanted.products);
      expect("redot", redot[v], wanted.dotc.real(), wanted.products);
      expect("norm2", norm2[v], wanted.norm2, wanted.norm2);
      expect("nrm2", nrm2[v], std::sqrt(wanted.norm2), std::sqrt(wanted.norm2));
      expect("norm1", norm1[v], wanted.norm1, wanted.norm1);
      expect("norm_inf", norm_inf[v], wanted.norm_inf, wanted.norm_inf / 8);
      expect("asum", asum[v], wanted.asum, wanted.asum);
    }
  }
};

RUN_ON(Reductions, Backend::cpu, Backend::cuda);

// Packs, lanes, warps, tiles and windows are all powers of two, and so is each product of them.
TEST_P(Reductions, AroundEveryTileBoundary) {
  check(0, 3, {1, 0, 0}, {1, 0, 1});
  for (const int64_t n : around_powers_of_two(15)) {
    const Layout aligned{1, (n + 3) / 4 * 4, 0}, misaligned{1, n, 1};
    check(n, 3, aligned, aligned);
    check(n, 2, misaligned, aligned);
  }
}

TEST_P(Reductions, AroundEveryCountOfVectorsInABlock) {
  for (int64_t boundary = 2; boundary <= 512; boundary *= 2) {
    for (const int64_t count : {boundary - 1, boundary, boundary + 1}) {
      for (const int64_t n : {1, 12, 132}) {
        check(n, count, {1, n, 0}, {1, n, 0});
        check(n, count, {count, 1, 0}, {count, 1, 0});
      }
    }
  }
}

TEST_P(Reductions, RandomLayouts) {
  for (int round = 0; round < 120; ++round) {
    const int64_t n = random_between(0, int64_t{1} << random_between(1, 14));
    const int64_t count =
        random_between(1, std::min<int64_t>(40000 / (n + 1), 1 << random_between(0, 9)));
    const auto draw = [&]() -> Layout {
      const int64_t inc = random_between(-3, 3), gap = random_between(0, 5);
      const int shift = static_cast<int>(random_between(0, 3));
      const Layout layouts[] = {{1, n + gap, shift},
                                {inc, n * std::abs(inc) + gap, shift},
                                {count + gap, 1, shift},
                                {-count, -1, shift},
                                {1, -n, 0},
                                {1, 0, 0}};
      return layouts[random_between(0, 5)];
    };
    const Layout x = draw();
    check(n, count, x, round % 2 == 0 ? x : draw());
  }
}

TEST_P(Reductions, LargeBatches) {
  for (const auto &[n, count] :
       {std::pair<int64_t, int64_t>{3000001, 1}, {100000, 12}, {260, 5000}}) {
    check(n, count, {1, n, 0}, {1, n, 0});
    check(n / 2, count + 1, {count + 1, 1, 0}, {count + 1, 1, 0});
  }
}

}  // namespace
}  // namespace test
