// A bad argument is refused by name, before anything is written.
#include <mvreduce/mvreduce.hpp>

#include <thread>

#include "support.hpp"

extern "C" int dotc_from_c(double *re, double *im);

namespace test {
namespace {

ON_BOTH_BACKENDS(Arguments);

struct AxpyRedot {
  mvr_context *context;
  int64_t n;
  const double *a;
  int64_t a_stride;
  const double *x;
  int64_t x_inc, x_stride;
  double *y;
  int64_t y_inc, y_stride, count;
  double *result;

  [[nodiscard]] mvr_status call() const {
    return mvr_axpy_redot_d(context, n, a, a_stride, x, x_inc, x_stride, y, y_inc, y_stride, count,
                            result);
  }
};

TEST_P(Arguments, AreRefusedByName) {
  const std::vector<double> ones(16, 1);
  const auto x = array(ones), y = array(ones), results = array(ones);
  const AxpyRedot good{context().get(), 4, ones.data(), 0, x.data(),      1, 4,
                       y.data(),        1, 4,           2, results.data()};
  const auto expect = [&](auto AxpyRedot::*field, auto value, const std::string &start) {
    AxpyRedot bad = good;
    bad.*field = value;
    EXPECT_EQ(bad.call(), MVR_INVALID_ARGUMENT) << start;
    const std::string wanted = "mvr_axpy_redot_d: " + start;
    EXPECT_EQ(std::string(mvr_last_error()).substr(0, wanted.size()), wanted);
    EXPECT_EQ(y.values(), ones);
    EXPECT_EQ(results.values(), ones);
  };
  expect(&AxpyRedot::context, nullptr, "context is null");
  expect(&AxpyRedot::n, -1, "n is negative");
  expect(&AxpyRedot::n, INT64_MAX, "n is too large");
  expect(&AxpyRedot::count, -1, "count is negative");
  expect(&AxpyRedot::a, nullptr, "a is null");
  expect(&AxpyRedot::a_stride, INT64_MAX, "a_stride reaches outside");
  expect(&AxpyRedot::x, nullptr, "x is null");
  expect(&AxpyRedot::x, reinterpret_cast<double *>(reinterpret_cast<char *>(x.data()) + 4),
         "x is not aligned");
  expect(&AxpyRedot::x_inc, INT64_MIN, "x_inc reaches outside");
  expect(&AxpyRedot::y_inc, 0, "y is written, so its elements must not overlap, but y_inc is 0");
  expect(&AxpyRedot::y_stride, 0,
         "y is written, so its elements must not overlap, but y_stride is 0");
  expect(&AxpyRedot::y_stride, 3,
         "y is written, so its elements must not overlap, but y_stride is 3");
  expect(&AxpyRedot::result, nullptr, "result is null");
  EXPECT_EQ(good.call(), MVR_SUCCESS);
  EXPECT_EQ(results.values()[1], 8);
}

TEST_P(Arguments, OneVectorCannotHaveTwoLayoutsIfItIsWritten) {
  const auto x = array(std::vector<double>(8, 1));
  const mvr::Vectors<double> forward = x.batch(), backward{x.data(), 8, 1, -1, 0};
  EXPECT_EQ(refusal([&] { mvr::copy(context(), forward, backward); }),
            "mvr_copy_d: x and y start at one address and one is written, so they need the same "
            "type, inc and stride");
  EXPECT_EQ(mvr::dotu(context(), forward, backward)[0], 8);
}

TEST_P(Arguments, SitesMustBeWhole) {
  const auto x = array(std::vector<Z>(13, 1));
  EXPECT_EQ(refusal([&] { return mvr::heavy_quark_residual(context(), x.batch(), x.batch()); }),
            "mvr_heavy_quark_residual_z: n is 13, which is not a whole number of sites of 12");
}

TEST(Errors, BelongToTheirThread) {
  EXPECT_EQ(mvr_create_cpu(nullptr), MVR_INVALID_ARGUMENT);
  std::thread([] {
    EXPECT_STREQ(mvr_last_error(), "");
    EXPECT_EQ(mvr_synchronize(nullptr), MVR_INVALID_ARGUMENT);
  }).join();
  EXPECT_STREQ(mvr_last_error(), "mvr_create_cpu: context is null");
  mvr_destroy(nullptr);
}

TEST(CInterface, CompilesAndRunsAsC) {
  double re = 0, im = 0;
  EXPECT_EQ(dotc_from_c(&re, &im), 0);
  EXPECT_EQ(Z(re, im), Z(70, -8));
}

}  // namespace
}  // namespace test
