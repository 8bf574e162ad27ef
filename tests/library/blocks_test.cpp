// block_dotc and block_axpy against plain loops in long double.
#include <mvreduce/block_axpy.hpp>
#include <mvreduce/mvr_dot.hpp>

#include "batch.hpp"

namespace test {
namespace {

enum class Form { contiguous, strided, interleaved, listed };
constexpr Form forms[] = {Form::contiguous, Form::strided, Form::interleaved, Form::listed};

template <class T>
struct Set : Batch<T> {
  Set(Backend backend, const std::vector<T> &source, int64_t n, int64_t count, Form form)
      : Batch<T>(backend, source, n, count,
                 form == Form::strided       ? Layout{-2, 2 * n + 1, 1}
                 : form == Form::interleaved ? Layout{count, 1, 0}
                 : form == Form::listed      ? Layout{1, -(n + 4), 0}
                                             : Layout{1, n, 0}),
        form(form) {
    const auto x = this->vectors();
    for (int64_t v = 0; v < count; ++v) list.push_back(n > 0 ? x.data + v * x.stride : nullptr);
  }

  // Calls body with the set as the library takes it.
  template <class Body>
  void pass(const Body &body) const {
    const auto x = this->vectors();
    form == Form::listed ? body(mvr::VectorList{list.data(), x.n, x.count}) : body(x);
  }

  Form form;
  std::vector<T *> list;
};

Exact times(Exact a, Exact b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

class Blocks : public OnBackend {
 protected:
  template <class T>
  using Number = std::conditional_t<std::is_class_v<T>, Z, double>;

  template <class T>
  void check(int64_t n, int64_t m, int64_t k, Form x_form, Form y_form) {
    if (HasFailure()) return;
    const bool on_host = random_between(0, 1) == 0;
    SCOPED_TRACE(testing::Message()
                 << sizeof(T) << "-byte elements, n " << n << ", " << m << " x " << k << ", forms "
                 << static_cast<int>(x_form) << static_cast<int>(y_form) << ", host " << on_host);
    const Set<T> x(GetParam(), random_values<T>(std::min<int64_t>(n * m, 10006) + 1), n, m, x_form);
    Set<T> y(GetParam(), random_values<T>(std::min<int64_t>(n * k, 10008) + 1), n, k, y_form);
    const int64_t ld = m + random_between(0, 2);
    std::vector<Number<T>> a(ld * k, 7);
    const auto there = array(a);
    Number<T> *matrix = on_host ? a.data() : there.data();

    x.pass(
        [&](auto xs) { y.pass([&](auto ys) { mvr::block_dotc(context(), xs, ys, matrix, ld); }); });
    if (!on_host) a = there.values();
    for (int64_t at = 0; at < ld * k && !HasFailure(); ++at) {
      Exact wanted = at % ld < m ? 0 : 7;
      for (int64_t e = 0; at % ld < m && e < n; ++e)
        wanted += times(std::conj(x.at(at % ld, e)), y.at(at / ld, e));
      EXPECT_LE(std::abs(Exact(a[at]) - wanted), 2e-15L * n)
          << "entry " << at % ld << ", " << at / ld;
    }

    const long double growth = 4e-16L * (4 + std::sqrt(m));  // of m roundings, one after the other
    const Set<T> before = y;
    x.pass(
        [&](auto xs) { y.pass([&](auto ys) { mvr::block_axpy(context(), matrix, ld, xs, ys); }); });
    y.fetch();
    for (int64_t at = 0; at < n * k && !HasFailure(); ++at) {
      Exact wanted = before.at(at / n, at % n);
      long double size = 1;
      for (int64_t i = 0; i < m; ++i) {
        const Exact factor(a[i + at / n * ld]);
        wanted += times(factor, x.at(i, at % n));
        size += std::abs(factor.real()) + std::abs(factor.imag());
      }
      const long double rounding =
          std::numeric_limits<typename Batch<T>::Part>::epsilon() * std::abs(wanted);
      EXPECT_LE(std::abs(y.at(at / n, at % n) - wanted), rounding + growth * size)
          << "vector " << at / n << ", " << at % n;
    }
  }

  void check_all(int64_t n, int64_t m, int64_t k, Form form) {
    each_variant([&](auto zero) { check<decltype(zero)>(n, m, k, form, form); });
  }
};

RUN_ON(Blocks, Backend::cpu, Backend::cuda);

TEST_P(Blocks, AroundEveryTileSize) {
  const int64_t sides[] = {1, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33};
  for (const int64_t m : sides) {
    for (const int64_t k : sides)
      check_all(random_between(0, 1) == 0 ? 36 : 21, m, k, forms[random_between(0, 3)]);
  }
}

TEST_P(Blocks, InEveryForm) {
  for (const Form form : forms) {
    check_all(132, 8, 129, form);
    check_all(132, 1000, 1, form);
    check_all(1100, 12, 12, form);
    check_all(20, 65, 7, form);
    check_all(0, 3, 2, form);
    check<Z>(70, 5, 6, form, Form::listed);
  }
}

// Where the GPU has cuBLAS, the plain matrices in double go to that, and the others do not.
TEST_P(Blocks, OfTheSizeOfAGemm) {
  for (const int64_t n : {1, 37, 256}) {
    for (const Form form : {Form::contiguous, Form::contiguous, Form::listed}) {
      check_all(n, 131, 9, form);
      check_all(n, 140, 35, form);
    }
  }
}

TEST_P(Blocks, AroundEveryLength) {
  for (int64_t boundary = 4; boundary <= 2048; boundary *= 2) {
    for (const int64_t n : {boundary - 4, boundary - 1, boundary, boundary + 1, boundary + 4}) {
      check_all(n, 3, 2, Form::contiguous);
      check<C>(n, 17, 9, Form::contiguous, Form::contiguous);
    }
  }
}

TEST_P(Blocks, ManySharesRetireInLevels) {
  check<Z>(40000, 2, 2, Form::contiguous, Form::listed);
  check<C>(3000, 17, 17, Form::contiguous, Form::contiguous);
}

TEST_P(Blocks, LargeBlocks) {
  check_all(400004, 4, 1, Form::contiguous);
  check_all(12000, 32, 18, Form::contiguous);
  check<Z>(45000, 70, 5, Form::contiguous, Form::contiguous);
  for (int round = 0; round < 4; ++round) {
    check<C>(2, 1100, 530, forms[round], forms[round]);
    check<double>(3, 70000, 2, Form::listed, forms[round]);
  }
}

TEST_P(Blocks, OneSetOfEverySizeOfTile) {
  each_variant([&](auto zero) {
    using T = decltype(zero);
    constexpr int64_t n = 1540;  // which several blocks of a GPU share
    for (int64_t m = 1; m <= 33 && !HasFailure(); ++m) {
      const Set<T> x(GetParam(), random_values<T>(10007), n, m, Form::contiguous);
      const auto gram = mvr::block_dotc(context(), x.vectors(), x.vectors());
      for (int64_t at = 0; at < m * m; at += 5) {
        Exact wanted;
        for (int64_t e = 0; e < n; ++e)
          wanted += times(std::conj(x.at(at % m, e)), x.at(at / m, e));
        EXPECT_LE(std::abs(Exact(gram[at]) - wanted), 2e-15L * n)
            << sizeof(T) << "-byte elements, entry " << at << " of " << m << " vectors";
      }
    }
  });
}

TEST_P(Blocks, OneSetGivesAHermitianMatrixAndTheSameBits) {
  for (const auto &[n, m] :
       {std::pair<int64_t, int64_t>{5000, 5}, {2000, 12}, {700, 70}, {6, 600}}) {
    const Set<Z> x(GetParam(), random_values<Z>(10007), n, m,
                   m == 12 ? Form::listed : Form::contiguous);
    x.pass([&, m = m, n = n](auto xs) {
      const std::vector<Z> gram = mvr::block_dotc(context(), xs, xs);
      const Array<Z> there(GetParam(), m * m);
      mvr::block_dotc(context(), xs, xs, there.data(), m);
      EXPECT_EQ(mvr::block_dotc(context(), xs, xs), gram);
      const std::vector<Z> again = there.values();
      for (int64_t at = 0; at < m * m; ++at) {
        const int64_t i = at % m, j = at / m;
        Exact wanted;
        for (int64_t e = 0; e < n; ++e) wanted += times(std::conj(x.at(i, e)), x.at(j, e));
        ASSERT_LE(std::abs(Exact(gram[at]) - wanted), 2e-15L * n) << i << ", " << j;
        ASSERT_LE(std::abs(Exact(again[at]) - wanted), 2e-15L * n) << i << ", " << j;
        ASSERT_EQ(gram[at], std::conj(gram[j + i * m]));
        ASSERT_EQ(again[at], std::conj(again[j + i * m]));
      }
    });
  }
}

TEST_P(Blocks, NanStaysInItsOwnRowAndColumn) {
  const auto x = array<double>({1, 2, nan, 1, 1, inf}), y = array<double>({1, 1, 3, 1});
  const std::vector<double> dots = mvr::block_dotc(context(), x.batch(3), y.batch(2));
  EXPECT_EQ((std::vector{dots[0], dots[2], dots[3], dots[5]}), (std::vector{3.0, inf, 5.0, inf}));
  EXPECT_TRUE(std::isnan(dots[1]) && std::isnan(dots[4]));
  const double a[] = {inf, 2};
  mvr::block_axpy(context(), a, 1, mvr::Vectors{x.data(), 2}, y.batch(2));
  EXPECT_EQ(y.values(), (std::vector{inf, inf, 5.0, 5.0}));
}

TEST_P(Blocks, BadArgumentsAreRefusedByName) {
  const auto x = array(std::vector<double>(12, 1));
  double a[6] = {};
  const mvr::Vectors three = x.batch(3), last{x.data() + 8, 4};
  EXPECT_EQ(refusal([&] { mvr::block_dotc(context(), three, last, a, 2); }),
            "mvr_block_dotc_d: ld is 2, which is less than m");
  EXPECT_EQ(refusal([&] { mvr::block_axpy(context(), a, 3, three, last); }),
            "mvr_block_axpy_d: y is written, but has a vector that x has too");
  EXPECT_EQ(
      refusal([&] { mvr::block_axpy(context(), a, 3, three, mvr::VectorList{&last.data, 4, 1}); }),
      "mvr_block_axpy_d_list: y is written, but has a vector that x has too (y[0] and x[2])");
  EXPECT_EQ(mvr_block_dotc_d(context().get(), 4, nullptr, 1, 4, 0, x.data(), 1, 4, 3, nullptr, 0),
            MVR_SUCCESS);
  EXPECT_EQ(x.values(), std::vector<double>(12, 1));
}

ON_BACKENDS(GpuBlocks, Backend::cuda);

TEST_P(GpuBlocks, LargeHermitianMatrixIsMirroredBetweenLaunches) {
  constexpr int64_t m = 32768 + 5;
  const auto x = array(counting(m));
  const Array<double> matrix(GetParam(), m * m);
  mvr::block_dotc(context(), x.batch(m), x.batch(m), matrix.data(), m);
  std::vector<double> column_sums = counting(m);
  for (double &sum : column_sums) sum *= m * (m + 1.0) / 2;
  EXPECT_EQ(mvr::dotc(context(), mvr::Vectors{x.data(), m, m, 0, 0}, matrix.batch(m)), column_sums);
}

}  // namespace
}  // namespace test
