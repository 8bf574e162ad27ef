#include <mvreduce/mvreduce.hpp>

#include "support.hpp"

namespace test {
namespace {

ON_BOTH_BACKENDS(CxxInterface);

TEST_P(CxxInterface, SeveralResultsHaveNames) {
  const auto x = array<C>({{1, 2}, {3, 4}}), y = array<C>({{5, 6}, {7, 8}});
  const auto got = mvr::dotc_norms(context(), mvr::Vectors<const C>{x.data(), 2}, y.batch());
  EXPECT_EQ(got.xy, std::vector<Z>{Z(70, -8)});
  EXPECT_EQ(got.xx, std::vector<double>{30});
  EXPECT_EQ(got.yy, std::vector<double>{174});
}

TEST_P(CxxInterface, EveryFormOfCoefficient) {
  const auto x = array<Z>({1, 1});
  const auto there = array<Z>({{0, 1}, 9, 2});
  const auto scaled = [&](const auto &a) {
    mvr::scale(context(), a, x.batch(2));
    return x.values();
  };
  EXPECT_EQ(scaled(2), (std::vector<Z>{2, 2}));
  EXPECT_EQ(scaled(C(0, -0.5)), (std::vector<Z>{{0, -1}, {0, -1}}));
  EXPECT_EQ(scaled(mvr::Coefficients{there.data(), 0}), (std::vector<Z>{1, 1}));
  EXPECT_EQ(scaled(std::vector<Z>{3, 4}), (std::vector<Z>{3, 4}));
  EXPECT_EQ(scaled(mvr::Coefficients{there.data() + 2, -2}), (std::vector<Z>{6, {0, 4}}));
  EXPECT_EQ(scaled(there.data()), (std::vector<Z>{{0, 6}, {0, 36}}));
}

TEST_P(CxxInterface, AResultIsTheNextCoefficient) {
  const auto x = array<float>({1, 2, 3, 4}), y = array<float>({1, 1, 1, 1});
  const Array<double> dots(GetParam(), 2);
  mvr::dotc(context(), mvr::interleaved(x.data(), 2, 2), y.batch(2), dots.data());
  mvr::scale(context(), dots.data(), y.batch(2));
  context().synchronize();
  EXPECT_EQ(y.values(), (std::vector<float>{4, 4, 6, 6}));
}

TEST_P(CxxInterface, ArgumentsMustAgreeOnTheirShape) {
  const auto x = array<double>({1, 2, 3, 4});
  EXPECT_EQ(refusal([&] { return mvr::dotc(context(), x.batch(2), x.batch(1)); }),
            "mvr::dotc: y has n = 4, but x has 2");
  EXPECT_EQ(refusal([&] { return mvr::dotc(context(), x.batch(2), mvr::Vectors{x.data(), 2}); }),
            "mvr::dotc: y has count = 1, but x has 2");
  EXPECT_EQ(refusal([&] { mvr::scale(context(), std::vector<double>{1}, x.batch(2)); }),
            "mvr::scale: a has count = 1, but x has 2");
  EXPECT_EQ(refusal([&] { return mvr::norm2(context(), mvr::Vectors{x.data(), 2, -1}); }),
            "mvr_norm2_d: count is negative: -1");
}

TEST(Context, HasTheHeadersVersionAndNoStreamOnTheCpu) {
  EXPECT_EQ(mvr_version(), MVR_VERSION);
  EXPECT_EQ(refusal([] { mvr::Context::cpu().set_stream(nullptr); }),
            "mvr_set_stream: context is a CPU context, which has no stream");
  EXPECT_EQ(mvr_set_reproducible(nullptr, 1), MVR_INVALID_ARGUMENT);
}

}  // namespace
}  // namespace test
