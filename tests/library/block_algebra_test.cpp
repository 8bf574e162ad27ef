// The calls of <mvreduce/blocks.h> against plain loops. The data are small whole numbers, which
// every storage holds and every order of summing gets exactly.
#include <mvreduce/mvreduce.hpp>

#include "support.hpp"

namespace test {
namespace {

struct Storage {
  mvr_storage code;
  int parts, part_bytes;
};
constexpr Storage s{MVR_STORAGE_S, 1, 4}, d{MVR_STORAGE_D, 1, 8}, c{MVR_STORAGE_C, 2, 4},
    z{MVR_STORAGE_Z, 2, 8};
constexpr Storage h{MVR_STORAGE_H, 1, 2}, bf{MVR_STORAGE_BF, 1, 2}, ch{MVR_STORAGE_CH, 2, 2};
constexpr Storage fs{MVR_STORAGE_FS, 1, 4}, fc{MVR_STORAGE_FC, 2, 4};
constexpr std::pair<Storage, Storage> pairs[] = {{z, z},   {c, c},  {d, d}, {s, s},  {c, z},
                                                 {ch, z},  {s, d},  {h, d}, {bf, d}, {fs, fs},
                                                 {fc, fc}, {fc, z}, {h, s}, {bf, s}, {ch, c}};

enum class Form { dense, padded, backward, interleaved, listed };

// A block of each problem, with a model on the host that the plain loops keep up to date.
class Block {
 public:
  Block(Backend backend, Storage storage, int64_t n, int64_t count, int64_t batch, Form form,
        std::mt19937_64 &random)
      : storage_(storage),
        n_(n),
        count_(count),
        batch_(batch),
        inc_(form == Form::backward      ? -2
             : form == Form::interleaved ? count
                                         : 1),
        stride_(form == Form::interleaved ? 1
                                          : n * std::abs(inc_) + (form == Form::padded ? 1 : 0)),
        step_(form == Form::interleaved ? n * count : stride_ * count),
        model_(step_ * batch),
        memory_(backend, model_.size() * element_bytes()),
        backend_(backend) {
    for (Z &value : model_) {
      const std::uint64_t word = random();
      value = {static_cast<int>(word % 5) - 2.0,
               storage.parts == 2 ? static_cast<int>(word / 5 % 5) - 2.0 : 0.0};
    }
    upload();
    for (int64_t v = 0; form == Form::listed && v < batch * count; ++v)
      list_.push_back(memory_.data() + v * stride_ * element_bytes());
  }

  [[nodiscard]] mvr_block vectors(int64_t first, int64_t count) const {
    if (!list_.empty())
      return {storage_.code, 1, static_cast<const void *>(&list_[first]), count, 1, 0, count_};
    return {storage_.code, 0,    memory_.data() + first * stride_ * element_bytes(), count, inc_,
            stride_,       step_};
  }
  [[nodiscard]] mvr_block all() const { return vectors(0, count_); }

  Z &at(int64_t problem, int64_t v, int64_t e) {
    return model_[problem * step_ + v * stride_ + (inc_ < 0 ? e + 1 - n_ : e) * inc_];
  }

  void spoil() {
    for (int64_t i = 0; i < batch_ * count_ * n_; ++i)
      at(i / n_ / count_, i / n_ % count_, i % n_) = nan;
    upload();
  }

  // The gaps are compared too.
  [[nodiscard]] bool is_as_modelled() const {
    const std::vector<char> bytes = memory_.values();
    for (std::size_t i = 0; i < model_.size() * storage_.parts; ++i) {
      const double part = storage_.part_bytes == 4
                              ? reinterpret_cast<const float *>(bytes.data())[i]
                              : reinterpret_cast<const double *>(bytes.data())[i];
      if (part != modelled_part(i)) return false;
    }
    return true;
  }

 private:
  [[nodiscard]] int64_t element_bytes() const {
    return int64_t{storage_.parts} * storage_.part_bytes;
  }
  [[nodiscard]] double modelled_part(std::size_t i) const {
    return i % storage_.parts == 0 ? model_[i / storage_.parts].real() : model_[i / 2].imag();
  }

  void upload() const {
    constexpr std::uint16_t halves[] = {0xc000, 0xbc00, 0, 0x3c00, 0x4000},
                            bfloats[] = {0xc000, 0xbf80, 0, 0x3f80, 0x4000};
    std::vector<char> bytes(model_.size() * element_bytes());
    for (std::size_t i = 0; i < model_.size() * storage_.parts; ++i) {
      const double wide = modelled_part(i);
      const auto single = static_cast<float>(wide);
      const void *part = storage_.part_bytes == 8 ? static_cast<const void *>(&wide) : &single;
      if (storage_.part_bytes == 2)
        part = &(storage_.code == MVR_STORAGE_BF ? bfloats : halves)[static_cast<int>(wide) + 2];
      std::memcpy(&bytes[i * storage_.part_bytes], part, storage_.part_bytes);
    }
    if (!bytes.empty()) copy(backend_, memory_.data(), bytes.data(), bytes.size());
  }

  Storage storage_;
  int64_t n_, count_, batch_, inc_, stride_, step_;
  std::vector<Z> model_;
  Array<char> memory_;
  Backend backend_;
  std::vector<const void *> list_;
};

// Matrices with gaps, on the host or with the vectors.
class Matrices {
 public:
  Matrices(Backend backend, int parts, int64_t rows, int64_t columns, int64_t batch,
           std::mt19937_64 &random)
      : parts_(parts),
        ld_(rows + static_cast<int64_t>(random() % 2)),
        step_(ld_ * columns + static_cast<int64_t>(random() % 2)),
        model_(filled(step_ * batch * parts + 1, random)),
        memory_(random() % 2 == 0 ? Backend::cpu : backend, model_),
        matrix_{memory_.data(), ld_, step_} {}

  [[nodiscard]] const mvr_matrix *get() const { return &matrix_; }
  [[nodiscard]] Z at(int64_t problem, int64_t i, int64_t j) const {
    const double *entry = &model_[(problem * step_ + i + j * ld_) * parts_];
    return {entry[0], parts_ == 2 ? entry[1] : 0};
  }
  void expect(int64_t problem, int64_t i, int64_t j, Z value) {
    std::memcpy(&model_[(problem * step_ + i + j * ld_) * parts_], &value, parts_ * sizeof(double));
  }
  [[nodiscard]] bool is_as_modelled() const { return memory_.values() == model_; }

 private:
  static Doubles filled(int64_t size, std::mt19937_64 &random) {
    Doubles values(size);
    for (double &value : values) value = static_cast<int>(random() % 3) - 1;
    return values;
  }

  int64_t parts_, ld_, step_;
  Doubles model_;
  Array<double> memory_;
  mvr_matrix matrix_;
};

struct Shape {
  int64_t n, m, k, batch;
};

Z times(Z a, Z b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

class BlockAlgebra : public OnBackend {
 protected:
  // Each case draws its layouts, its mode and where its matrices lie.
  template <class Check>
  void each_storage(const Shape &shape, const Check &check, int storages = std::size(pairs)) {
    for (int i = 0; i < storages && !HasFailure(); ++i) {
      const bool reproducible = random() % 3 == 0;
      context().set_reproducible(reproducible);
      SCOPED_TRACE(testing::Message()
                   << "pair " << i << ", n " << shape.n << ", " << shape.m << " x " << shape.k
                   << ", batch " << shape.batch << ", reproducible " << reproducible);
      (this->*check)(shape, pairs[i].first, pairs[i].second);
    }
  }

  Block block(Storage storage, const Shape &shape, int64_t count) {
    const auto form = static_cast<Form>(std::max<int64_t>(random_between(-2, 4), 0));
    return {GetParam(), storage, shape.n, count, shape.batch, form, random};
  }

  static Z product(Block &x, int64_t i, Block &y, int64_t j, int64_t problem, int64_t n) {
    Z sum;
    for (int64_t e = 0; e < n; ++e)
      sum += times(std::conj(x.at(problem, i, e)), y.at(problem, j, e));
    return sum;
  }

  static void model_update(const Shape &shape, Z alpha, Block &x, const Matrices &a, Z beta,
                           Block &y, int64_t first_y) {
    std::vector<Z> row(shape.m);
    for (int64_t at = 0; at < shape.batch * shape.n; ++at) {
      const int64_t p = at / shape.n, e = at % shape.n;
      for (int64_t i = 0; i < shape.m; ++i) row[i] = x.at(p, i, e);
      for (int64_t j = 0; j < shape.k; ++j) {
        Z sum, &element = y.at(p, first_y + j, e);
        for (int64_t i = 0; i < shape.m; ++i) sum += times(row[i], a.at(p, i, j));
        element = times(alpha, sum) + (beta == 0.0 ? 0 : times(beta, element));
      }
    }
  }

  Z scalar(int parts) {
    const Z choices[] = {1, -1, 0, 2, {0, 1}, {1, -2}};
    return choices[random_between(0, parts == 2 ? 5 : 3)];
  }

  void update(const Shape &shape, Z alpha, const mvr_block &x, const Matrices &a, Z beta,
              const mvr_block &y) {
    mvr::detail::check(mvr_block_update(context().get(), shape.n, {alpha.real(), alpha.imag()}, &x,
                                        a.get(), {beta.real(), beta.imag()}, &y, shape.batch));
  }

 public:
  void products(const Shape &shape, Storage of_x, Storage of_y) {
    const auto [n, m, k, batch] = shape;
    Block x = block(of_x, shape, m), other = block(of_y, shape, k);
    Block &y = m == k && of_x.code == of_y.code && random() % 2 == 0 ? x : other;
    Matrices result(GetParam(), of_y.parts, m, k, batch, random);
    const mvr_block xs = x.all(), ys = y.all();
    mvr::detail::check(mvr_block_products(context().get(), n, &xs, &ys, result.get(), batch));
    for (int64_t at = 0; at < batch * m * k; ++at) {
      const int64_t p = at / (m * k), i = at % m, j = at / m % k;
      result.expect(p, i, j, product(x, i, y, j, p, n));
    }
    EXPECT_TRUE(result.is_as_modelled());
  }

  void updates(const Shape &shape, Storage of_x, Storage of_y) {
    Block x = block(of_x, shape, shape.m), y = block(of_y, shape, shape.k);
    const Matrices a(GetParam(), of_y.parts, shape.m, shape.k, shape.batch, random);
    const Z alpha = scalar(of_y.parts), beta = scalar(of_y.parts);
    if (beta == 0.0) y.spoil();
    update(shape, alpha, x.all(), a, beta, y.all());
    model_update(shape, alpha, x, a, beta, y, 0);
    EXPECT_TRUE(y.is_as_modelled()) << "alpha " << alpha << ", beta " << beta;
  }

  // Y starts anywhere in X, and may reach past its end.
  void rotations(const Shape &shape, Storage /*of_x*/, Storage storage) {
    const int64_t first = random_between(0, 1) * random_between(0, shape.m - 1);
    Block basis = block(storage, shape, std::max(shape.m, first + shape.k));
    const Matrices a(GetParam(), storage.parts, shape.m, shape.k, shape.batch, random);
    const Z beta = scalar(storage.parts);
    update(shape, 1, basis.vectors(0, shape.m), a, beta, basis.vectors(first, shape.k));
    model_update(shape, 1, basis, a, beta, basis, first);
    EXPECT_TRUE(basis.is_as_modelled()) << "from " << first << ", beta " << beta;
  }

  void gram_schmidt(const Shape &shape, Storage of_x, Storage of_y) {
    const auto [n, m, k, batch] = shape;
    Block x = block(of_x, shape, m), y = block(of_y, shape, k);
    const Matrices a(GetParam(), of_y.parts, m, k, batch, random);
    Matrices result(GetParam(), of_y.parts, m + 1, k, batch, random);
    const mvr_block xs = x.all(), ys = y.all();
    mvr::detail::check(
        mvr_gram_schmidt(context().get(), n, &xs, a.get(), &ys, result.get(), batch));
    model_update(shape, -1, x, a, 1, y, 0);
    for (int64_t p = 0; p < batch; ++p) {
      for (int64_t i = 0; i < m; ++i) result.expect(p, i, 0, product(x, i, y, 0, p, n));
      result.expect(p, m, 0, product(y, 0, y, 0, p, n));
    }
    EXPECT_TRUE(y.is_as_modelled());
    EXPECT_TRUE(result.is_as_modelled());
  }

 protected:
  template <class Check>
  void at_random_shapes(const Check &check, int rounds, int64_t max_k,
                        int storages = std::size(pairs)) {
    for (int round = 0; round < rounds; ++round) {
      const int64_t m = random_between(1, int64_t{4} << round % 6);
      const int64_t k =
          std::min(round % 7 == 0 ? m : random_between(1, int64_t{5} << round % 5), max_k);
      const int64_t n = random_between(1, std::min<int64_t>(30000 / (m * k) + 9, 1500));
      each_storage({round % 2 == 0 ? (n + 7) / 8 * 8 : n, m, k, round % 4 == 1 ? 3 : 1}, check,
                   storages);
    }
  }
};

RUN_ON(BlockAlgebra, Backend::cpu, Backend::cuda);

TEST_P(BlockAlgebra, Products) {
  at_random_shapes(&BlockAlgebra::products, 40, 80);
  for (const Shape &shape : {Shape{0, 2, 3, 2}, {5, 0, 3, 2}, {5, 2, 3, 0}})
    each_storage(shape, &BlockAlgebra::products);
}

TEST_P(BlockAlgebra, Updates) {
  at_random_shapes(&BlockAlgebra::updates, 40, 80);
  for (const Shape &shape : {Shape{0, 2, 3, 2}, {5, 0, 3, 2}, {5, 2, 3, 0}})
    each_storage(shape, &BlockAlgebra::updates);
}

TEST_P(BlockAlgebra, RotationsInPlace) {
  at_random_shapes(&BlockAlgebra::rotations, 40, 80);
  each_storage({40, 150, 140, 2}, &BlockAlgebra::rotations, 4);
}

TEST_P(BlockAlgebra, GramSchmidtSteps) {
  at_random_shapes(&BlockAlgebra::gram_schmidt, 30, 1);
  for (const Shape &shape : {Shape{0, 2, 1, 2}, {5, 0, 1, 2}, {50, 600, 1, 1}, {9, 3000, 1, 2}})
    each_storage(shape, &BlockAlgebra::gram_schmidt);
}

TEST_P(BlockAlgebra, LargeSizes) {
  for (const Shape &shape :
       {Shape{60008, 35, 10, 1}, {1000, 200, 200, 1}, {3, 2, 2, 70000}, {2000, 9, 1, 60}}) {
    each_storage(shape, &BlockAlgebra::products, 6);
    each_storage(shape, &BlockAlgebra::updates, 6);
    each_storage({shape.n, shape.m, 1, shape.batch}, &BlockAlgebra::gram_schmidt, 6);
  }
  // More than fits in the GPU's spare memory at once.
  each_storage({19000, 131, 130, 1}, &BlockAlgebra::rotations, 1);
}

TEST_P(BlockAlgebra, ProductsInFloatArithmeticDoNotOverflow) {
  constexpr int64_t n = 1000;
  const auto memory = array(std::vector<float>(3 * n, 0x1p70F));
  const mvr::Vectors x{reinterpret_cast<const mvr_fs *>(memory.data()), n, 3};
  Doubles products(9);
  mvr::block_products(context(), x, x, {products.data(), 3});
  EXPECT_EQ(products, Doubles(9, n * 0x1p140));
}

TEST_P(BlockAlgebra, ReproducibleModeHasTheBitsOfTheCpuAndOfTheSeparateCalls) {
  constexpr int64_t n = 1203, m = 21, k = 18;
  const mvr::Context cpu = mvr::Context::cpu();
  cpu.set_reproducible(true);
  context().set_reproducible(true);
  const std::vector<C> x = wide_values<C>(n * m);
  const std::vector<Z> widened(x.begin(), x.end()), a = random_values<Z>(m * k);
  std::vector<Z> y = random_values<Z>(n * k), minus_a, sums(m + 1);
  const auto xs = array(x);
  const auto ys = array(y);
  const mvr::Vectors basis{widened.data(), n, m};
  const mvr::Vectors first{y.data(), n};

  mvr::block_update(context(), {0.3, 0.7}, xs.batch(m), {a.data(), m}, {1.1, -0.1}, ys.batch(k));
  mvr::block_update(cpu, {0.3, 0.7}, basis, {a.data(), m}, {1.1, -0.1},
                    mvr::Vectors{y.data(), n, k});
  EXPECT_EQ(bits(ys.values()), bits(y));

  mvr::gram_schmidt(context(), xs.batch(m), {a.data(), m}, mvr::Vectors{ys.data(), n},
                    {sums.data(), m + 1});
  for (int64_t i = 0; i < m; ++i) minus_a.push_back(-a[i]);
  mvr::block_axpy(cpu, minus_a.data(), m, basis, first);
  EXPECT_EQ(bits(ys.values()), bits(y));
  EXPECT_EQ(bits(sums), bits(mvr::block_dotc(cpu, basis, first), mvr::dotc(cpu, first, first)));
}

TEST_P(BlockAlgebra, BadArgumentsAreRefusedAndNothingIsWritten) {
  const auto memory = array(Doubles(12, 1));
  const mvr::Vectors three = memory.batch(3), last{memory.data() + 8, 4},
                     between{memory.data() + 1, 4}, two{memory.data(), 4, 2};
  const auto floats = array(std::vector<float>(4, 1));
  double a[8] = {};
  Z complex[4];
  const auto expect = [](const std::string &cause, const auto &call) {
    const std::string message = refusal(call);
    EXPECT_NE(message.find(cause), std::string::npos) << message;
  };
  const mvr::Context &on = context();
  expect("ld is 2, which is less than its 3 rows",
         [&] { mvr::block_products(on, three, last, {a, 2}); });
  expect("result is written, so its elements must not overlap",
         [&] { mvr::block_products(on, two, last, {a, 2, 1}, 2); });
  expect("result is complex, but y is real",
         [&] { mvr::block_products(on, two, last, {complex, 2}); });
  expect("batch", [&] { mvr::block_products(on, two, last, {a, 2}, -1); });
  expect("x is in d and y in s", [&] { mvr::block_products(on, two, floats.batch(), {a, 2}); });
  expect("y is written, but overlaps x",
         [&] { mvr::block_update(on, 1, two, {a, 2}, 0, between); });
  expect("y is written, so its elements must not overlap",
         [&] { mvr::block_update(on, 1, two, {a, 2}, 0, last, 2); });
  expect("same problem", [&] {
    mvr::block_update(on, 1, last, {a, 1}, 0, {mvr::Vectors{memory.data(), 4}, 4}, 3);
  });
  expect("beta is complex", [&] { mvr::block_update(on, 1, two, {a, 2}, {0, 1}, last); });
  expect("y must be one vector", [&] { mvr::gram_schmidt(on, last, {a, 1}, two, {a + 4, 2}); });
  expect("one of the vectors of x",
         [&] { mvr::gram_schmidt(on, three, {a, 3}, last, {a + 4, 4}); });
  expect("result is written, but overlaps a",
         [&] { mvr::gram_schmidt(on, two, {a, 2}, last, {a, 3}); });
  const mvr_block unset{};
  expect("no mvr_storage",
         [&] { mvr::detail::check(mvr_block_products(on.get(), 4, &unset, &unset, nullptr, 1)); });
  expect("x is null", [&] {
    mvr::detail::check(mvr_block_products(on.get(), 4, nullptr, nullptr, nullptr, 1));
  });
  EXPECT_EQ(memory.values(), Doubles(12, 1));
}

}  // namespace
}  // namespace test
