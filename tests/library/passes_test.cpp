// Functors of several passes, only_if, and functors without vectors.
#include <sys/mman.h>
#include <mvreduce/mvreduce.hpp>

#include "batch.hpp"

namespace test {
namespace {

ON_BOTH_BACKENDS(Passes);

// One step on vector v, in long double and without the rounding of stores.
struct ExactStep {
  template <class T>
  ExactStep(const std::vector<Batch<T>> &all, int64_t v, int64_t n, long double rr) {
    long double pap = 0;
    for (int64_t i = 0; i < n; ++i) pap += std::real(std::conj(all[0].at(v, i)) * all[1].at(v, i));
    for (int64_t i = 0; i < n; ++i) {
      x.push_back(all[2].at(v, i) + rr / pap * all[0].at(v, i));
      r.push_back(all[3].at(v, i) - rr / pap * all[1].at(v, i));
      new_rr += std::norm(r[i]);
    }
    for (int64_t i = 0; i < n; ++i) p.push_back(r[i] + new_rr / rr * all[0].at(v, i));
  }

  std::vector<Exact> p, x, r;
  long double new_rr = 0;
};

TEST_P(Passes, ACgStepIsRightInEveryLayoutAndLeavesConvergedSystemsAlone) {
  each_variant([&](auto zero) {
    using T = decltype(zero);
    const double tolerance = sizeof(std::real(zero)) == 4 ? 1e-5 : 1e-11;
    for (const auto &[n, count] :
         {std::pair<int64_t, int64_t>{1, 5}, {37, 300}, {1030, 3}, {4099, 17}, {70001, 4}}) {
      const int shift = std::is_class_v<T> ? 2 : 1;
      for (const Layout layout : {Layout{1, n + n % 4 * 3, 0}, Layout{1, n, shift},
                                  Layout{count, 1, 0}, Layout{-1, n, 0}}) {
        SCOPED_TRACE(testing::Message() << n << " x " << count << ", " << layout);
        std::vector<T> p = random_values<T>(n * count), ap = p;
        for (int64_t i = 0; i < n * count; ++i) ap[i] = p[i] * static_cast<T>(1 + i % 3);
        std::vector<Batch<T>> all;
        for (const auto &values : {p, ap, random_values<T>(n * count), random_values<T>(n * count)})
          all.emplace_back(GetParam(), values, n, count, layout);
        const std::vector<Batch<T>> before = all;
        Doubles rr(count);
        for (int64_t v = 0; v < count; ++v) rr[v] = v % 3 == 1 ? 0.25 : 0.5 * n + v + 1;

        const auto on_backend = array(rr);
        mvr::cg_step(context(), on_backend.data(), 0.25, all[0].vectors(), all[1].vectors(),
                     all[2].vectors(), all[3].vectors(), on_backend.data());
        const Doubles new_rr = on_backend.values();
        for (Batch<T> &batch : all) batch.fetch();
        for (int64_t v = 0; v < count; ++v) {
          const ExactStep exact(before, v, n, rr[v]);
          const bool is_live = v % 3 != 1;
          ASSERT_NEAR(new_rr[v], is_live ? exact.new_rr : 0.25,
                      is_live ? tolerance * exact.new_rr : 0);
          for (const auto &[which, wanted] :
               {std::pair{0, &exact.p}, {2, &exact.x}, {3, &exact.r}}) {
            for (int64_t i = 0; i < n; ++i) {
              const Exact value = is_live ? (*wanted)[i] : before[which].at(v, i);
              const double allowed =
                  is_live ? tolerance * (1 + std::abs(value) + exact.new_rr / rr[v]) : 0;
              ASSERT_LE(std::abs(all[which].at(v, i) - value), allowed)
                  << which << " " << v << " " << i;
            }
          }
        }
      }
    }
  });
}

// With p = ap = 1, r = 3 and rr = 2 n, a step gives alpha = 2, r = 1, rr = n and p = 1.5, all
// exactly.
TEST_P(Passes, LargeVectorsAndLongBatchesAreExact) {
  for (const auto &[n, count] :
       {std::pair<int64_t, int64_t>{5000003, 2}, {1 << 20, 5}, {600, 20000}, {2, 200000}}) {
    const auto p = array(Doubles(n * count, 1)), ap = array(Doubles(n * count, 1)),
               r = array(Doubles(n * count, 3));
    const Array<double> x(GetParam(), n * count);
    Doubles rr(count, 2.0 * n);
    rr[1] = 0;
    mvr::cg_step(context(), rr.data(), 0, p.batch(count), ap.batch(count), x.batch(count),
                 r.batch(count), rr.data());
    const auto all_but_the_second = [&, count = count](int64_t each, double value, double second) {
      Doubles values(each * count, value);
      std::fill_n(values.begin() + each, each, second);
      return values;
    };
    EXPECT_TRUE(rr == all_but_the_second(1, n, 0)) << n;
    EXPECT_TRUE(p.values() == all_but_the_second(n, 1.5, 1)) << n;
    EXPECT_TRUE(x.values() == all_but_the_second(n, 2, 0)) << n;
    EXPECT_TRUE(r.values() == all_but_the_second(n, 1, 3)) << n;
  }
}

TEST_P(Passes, ARepeatedVectorSeesItsOwnWrites) {
  const auto p = array(Doubles(5000, 1)), ap = array(Doubles(5000, 2)), r = array(Doubles(5000, 3));
  // x is p: alpha = 1, so p = 2, r = 1, rr = 5000, and then p = 1 + 2 / 2.
  EXPECT_EQ(mvr::cg_step(context(), 10000, 0, p.batch(), ap.batch(), p.batch(), r.batch()).rr[0],
            5000);
  EXPECT_EQ(p.values(), Doubles(5000, 2));
}

TEST_P(Passes, AResultMayNotLieInAVector) {
  const auto x = array(Doubles(8, 1)), ap = array(Doubles(8, 1)), p = array(Doubles(8, 1)),
             r = array(Doubles(8, 1));
  EXPECT_EQ(refusal([&] {
              mvr::cg_step(context(), 1, 0, p.batch(), ap.batch(), x.batch(), r.batch(), ap.data());
            }),
            "mvr_cg_step_d: rr_out is written, but overlaps ap");
}

TEST_P(Passes, NormaliseAndFill) {
  const auto x = array<double>({3e200, 4e200, 0, 0, 0, -5e-324});
  EXPECT_EQ(mvr::normalise(context(), x.batch(3))[2], 5e-324);
  EXPECT_NEAR(x.at(0), 0.6, 1e-15);
  EXPECT_EQ(x.at(2), 0);
  EXPECT_EQ(x.at(5), -1);
  mvr::fill(context(), Doubles{7, 8}, x.batch(2));
  EXPECT_EQ(x.values(), (Doubles{7, 7, 7, 8, 8, 8}));
}

// The matrix is diagonal, so the solutions are known.
TEST_P(Passes, MultiShiftCgSolvesEveryShift) {
  constexpr int64_t n = 3000, shifts = 4;
  const Doubles shift{30, 0, 0.5, 2};
  const Doubles b = random_values<double>(n);
  Doubles diagonal(n);
  for (int64_t i = 0; i < n; ++i) diagonal[i] = 1 + static_cast<double>(i % 40);
  const auto p = array(b), r = array(b);
  const Array<double> x(GetParam(), n), xs(GetParam(), n * shifts), ps(GetParam(), n * shifts);
  const mvr::Vectors shared_r{r.data(), n, shifts, 1, 0};
  mvr::copy(context(), shared_r, ps.batch(shifts));

  constexpr double goal = 1e-22;
  double rr = mvr::norm2(context(), r.batch())[0], alpha = 0, beta = 0;
  const auto each_shift = [&](double value) { return array(Doubles(shifts, value)); };
  const auto zeta = each_shift(1), zeta_old = each_shift(1), alpha_old = each_shift(1),
             beta_old = each_shift(0), shift_rr = each_shift(rr), shift_alpha = each_shift(0),
             shift_beta = each_shift(0), active = each_shift(0);
  for (int iteration = 0; rr > goal; ++iteration) {
    ASSERT_LT(iteration, 100);
    Doubles ap = p.values();
    for (int64_t i = 0; i < n; ++i) ap[i] *= diagonal[i];
    mvr::shifted_cg_step(context(), rr, goal, p.batch(), array(ap).batch(), x.batch(), r.batch(),
                         &rr, &alpha, &beta);
    mvr::multishift_coefficients(
        context(), shift, alpha, beta, rr, goal, zeta.data(), zeta_old.data(), alpha_old.data(),
        beta_old.data(), shift_rr.data(), shifts, zeta.data(), zeta_old.data(), alpha_old.data(),
        beta_old.data(), shift_rr.data(), shift_alpha.data(), shift_beta.data(), active.data());
    mvr::multishift_update(context(), active.data(), shift_alpha.data(), shift_beta.data(),
                           zeta.data(), shared_r, xs.batch(shifts), ps.batch(shifts));
  }
  EXPECT_EQ(active.values(), (Doubles{0, 1, 0, 0}));
  const Doubles solutions = xs.values();
  for (int64_t k = 0; k < n * shifts; ++k)
    ASSERT_NEAR(solutions[k], b[k % n] / (diagonal[k % n] + shift[k / n]), 1e-11) << k;
}

TEST(ConvergedVectors, AreNeverTouchedOnTheCpu) {
  constexpr int64_t n = 4096;
  constexpr std::size_t bytes = 4 * n * sizeof(double);
  auto *const forbidden =
      static_cast<double *>(mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  Doubles live(4 * n, 1);
  for (const int64_t inc : {1, 2}) {
    double *const lists[][2] = {{forbidden, &live[0]},
                                {forbidden + n, &live[n]},
                                {forbidden + 2 * n, &live[2 * n]},
                                {forbidden + 3 * n, &live[3 * n]}};
    const auto list = [&](int i) { return mvr::VectorList{lists[i], 100, 2, inc}; };
    Doubles rr{0, 100};
    mvr::cg_step(mvr::Context::cpu(), rr.data(), 0, list(0), list(1), list(2), list(3), rr.data());
    EXPECT_EQ(rr, (Doubles{0, 0}));
    EXPECT_EQ(live[2 * n], 2);
    std::fill(live.begin(), live.end(), 1);
  }
  munmap(forbidden, bytes);
}

}  // namespace
}  // namespace test
