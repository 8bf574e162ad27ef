// Ranks that hold only windows of a global batch, as when a lattice is split in time and in space.
#include <algorithm>

#include "fixture.hpp"

namespace test {
namespace {

class Windows : public Ranks {
 protected:
  static constexpr int64_t total = 6, sites = 900;

  // Some slices, and of each the sites from `begin` to `end`.
  struct Part {
    int64_t first, count, begin, end;
  };

  void SetUp() override {
    Ranks::SetUp();
    if (IsSkipped()) return;
    // Of three or four ranks, two share their slices. One of the four has none.
    const std::vector<Part> parts[] = {
        {{0, total, 0, sites}},
        {{1, 5, 0, sites}, {0, 1, 0, sites}},
        {{3, 3, 0, 33}, {0, 3, 0, sites}, {3, 3, 33, sites}},
        {{0, 5, 0, 600}, {2, 0, 0, 0}, {5, 1, 0, sites}, {0, 5, 600, sites}}};
    part = parts[ranks - 1][rank];
    context().set_reproducible(true);
  }

  [[nodiscard]] const mvr::Context &in_window() const {
    return context().in_window(part.first, total);
  }

  template <class T>
  [[nodiscard]] mvr::Vectors<T> own(T *whole) const {
    return {whole + part.first * sites + part.begin, part.end - part.begin, part.count, 1, sites};
  }

  // A rank that has no slice takes one that has no sites.
  [[nodiscard]] mvr_runs own_runs() const {
    return {part.end - part.begin, part.first * sites + part.begin, part.count, sites, 0, {}, {}};
  }

  void expect_own_part(const Doubles &got, const Doubles &wanted, int64_t per_site = 1) const {
    for (int64_t i = 0; i < static_cast<int64_t>(got.size()); ++i) {
      const int64_t site = i / per_site % sites, slice = i / per_site / sites % total - part.first;
      if (slice < 0 || slice >= part.count || site < part.begin || site >= part.end) continue;
      ASSERT_EQ(got[i], wanted[i]) << i;
    }
  }

  static constexpr mvr_runs all_slices{sites, 0, total, sites, 0, {}, {}};
  Part part{};
};
RUN_ON(Windows, Backend::cpu, Backend::cuda);

TEST_P(Windows, EveryRankGetsTheWholeBatch) {
  Doubles values = wide_values<double>(total * sites);
  const auto x = array(values);
  const mvr::Vectors whole{values.data(), sites, total};
  const auto ours = mvr::stats(in_window(), own(x.data())), wanted = mvr::stats(alone, whole);
  EXPECT_EQ(bits(ours.min, ours.max, ours.mean, ours.variance),
            bits(wanted.min, wanted.max, wanted.mean, wanted.variance));
  EXPECT_EQ(mvr::argmax(in_window(), own(x.data())), mvr::argmax(alone, whole));

  context().set_reproducible(false);
  const Doubles means = mvr::mean(in_window(), own(x.data()));
  ASSERT_EQ(means.size(), total);
  for (int64_t t = 0; t < total; ++t) EXPECT_NEAR(means[t], wanted.mean[t], 1e-10);
}

TEST_P(Windows, AVectorThatNoRankHoldsIsEmpty) {
  const auto x = array<double>({4.0 + rank});
  EXPECT_EQ(mvr::argmax(context().in_window(0, 2), x.batch()),
            (std::vector<int64_t>{ranks - 1, -1}));
  EXPECT_EQ(mvr::max(context().in_window(0, 2), x.batch()), (Doubles{3.0 + ranks, -inf}));
}

TEST_P(Windows, CoefficientsAreThoseOfTheGlobalBatch) {
  Doubles values = random_values<double>(total * sites);
  const auto x = array(values), a = array(counting(total));
  EXPECT_NE(refusal([&] {
              return mvr::survey(in_window(), a.data(), own(x.data()));
            }).find("the rank's first index must be stated"),
            std::string::npos);
  state_first_index(part.begin);
  const mvr::Vectors whole{values.data(), sites, total};
  const auto ours = mvr::survey(in_window(), a.data(), own(x.data()));
  const auto wanted = mvr::survey(alone, counting(total), whole);
  EXPECT_EQ(bits(ours.moment, ours.first, ours.last),
            bits(wanted.moment, wanted.first, wanted.last));

  mvr::scale(in_window(), counting(total), own(x.data()));
  mvr::scale(alone, counting(total), whole);
  expect_own_part(x.values(), values);
}

TEST_P(Windows, SeveralPassesAndOnlyIfWork) {
  std::vector<Doubles> whole;
  std::vector<Array<double>> x;
  while (x.size() < 4) x.push_back(array(whole.emplace_back(random_values<double>(total * sites))));
  Doubles rr{5, 0, 7, 1, 0, 2};
  const auto own_rr = array(rr);
  const auto all = [&](int i) { return mvr::Vectors{whole[i].data(), sites, total}; };
  mvr::cg_step(alone, rr.data(), 0, all(0), all(1), all(2), all(3), rr.data());
  mvr::cg_step(in_window(), own_rr.data(), 0, own(x[0].data()), own(x[1].data()), own(x[2].data()),
               own(x[3].data()), own_rr.data());
  EXPECT_EQ(bits(own_rr.values()), bits(rr));
  for (int i = 0; i < 4; ++i) expect_own_part(x[i].values(), whole[i]);
}

TEST_P(Windows, WithRunsItCountsTheSlicesOfEachField) {
  constexpr int64_t fields = 2;
  Doubles points = random_values<double>(fields * total * sites * 3);
  const auto x = array(points);
  const Doubles a = counting(fields * total);
  const auto ours =
      mvr::recentre(in_window().over(own_runs()), a, mvr::Vectors{x.data(), total * sites, fields});
  const auto wanted =
      mvr::recentre(alone.over(all_slices), a, mvr::Vectors{points.data(), total * sites, fields});
  EXPECT_EQ(bits(ours.centre, ours.farthest), bits(wanted.centre, wanted.farthest));
  expect_own_part(x.values(), points, 3);
}

TEST_P(Windows, ProjectionsTakeTheWeightsOfTheGlobalSlice) {
  constexpr int64_t fields = 3, weights = 2, sets = 2;
  const std::vector<Z> values = random_values<Z>(fields * total * sites * 2),
                       phases = random_values<Z>(sets * weights * sites);
  const auto x = array(values), w = array(phases);
  const mvr::Vectors whole{values.data(), total * sites, fields},
      all_phases{phases.data(), sites, sets * weights};
  const mvr::Vectors local{x.data(), total * sites, fields},
      own_phases{w.data() + part.begin, part.end - part.begin, sets * weights, 1, sites};
  const auto correlator = mvr::overlap(alone.over(all_slices), whole, whole, {all_phases, sets});
  const auto matrix = mvr::block_overlap(alone.over(all_slices), whole, whole, {all_phases, sets});
  for (const bool reproducible : {true, false}) {
    context().set_reproducible(reproducible);
    const auto expect = [&](const std::vector<Z> &ours, const std::vector<Z> &wanted) {
      ASSERT_EQ(ours.size(), wanted.size());
      for (std::size_t i = 0; i < ours.size(); ++i)
        ASSERT_LE(std::abs(ours[i] - wanted[i]), reproducible ? 0 : 1e-10) << i;
    };
    expect(mvr::overlap(in_window().over(own_runs()), local, local, {own_phases, sets}),
           correlator);
    expect(mvr::block_overlap(in_window().over(own_runs()), local, local, {own_phases, sets}),
           matrix);
  }
}

TEST_P(Windows, ABatchOfBlockProductsHasOneToo) {
  constexpr int64_t m = 3, field = total * sites, ld = 4, step = 14;
  Doubles values = random_values<double>(m * field), wanted(total * step, 7);
  const auto x = array(values), ours = array(wanted);
  const mvr::Vectors whole{values.data(), sites, m, 1, field};
  const mvr::Vectors local{own(x.data()).data, part.end - part.begin, m, 1, field};
  mvr::block_products(alone, {whole, sites}, {whole, sites}, {wanted.data(), ld, step}, total);
  mvr::block_products(in_window(), {local, sites}, {local, sites}, {ours.data(), ld, step},
                      part.count);
  EXPECT_EQ(bits(ours.values()), bits(wanted));
}

TEST_P(Windows, OneThatDoesNotFitFailsOnAllRanks) {
  const auto x = array<double>({1, 2});
  EXPECT_EQ(failure([&] { return mvr::sum(context().in_window(is_last() ? 2 : 0, 3), x.batch(2)); },
                    is_last() ? MVR_INVALID_ARGUMENT : MVR_RUNTIME_ERROR)
                    .find("the window has 2 vectors from 2 on, but its total is 3") == 0,
            is_last());
  const auto is_not_for = [](const auto &call) {
    return refusal(call).find("mvr_in_window is for") != std::string::npos;
  };
  EXPECT_TRUE(is_not_for(
      [&] { return mvr::block_dotc(context().in_window(0, 2), x.batch(2), x.batch(2)); }));
  EXPECT_TRUE(
      is_not_for([&] { mvr::scan_max(context().in_window(0, 2), x.batch(2), x.batch(2)); }));
  expect_a_sound_sum();

  leave();
  EXPECT_EQ(mvr::sum(context().in_window(0, 2), x.batch(2)), (Doubles{1, 2}));
  EXPECT_EQ(refusal([&] { return mvr::sum(context().in_window(0, 3), x.batch(2)); }),
            "mvr_sum_d: context has no communicator, so its window must be the whole batch");
}

}  // namespace
}  // namespace test
