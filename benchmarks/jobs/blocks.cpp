#include "blocks.hpp"

#include <mvreduce/block_axpy.hpp>
#include <mvreduce/mvr_compare.hpp>
#include <mvreduce/mvr_dot.hpp>

#include <algorithm>

#include "harness/cuda_support.hpp"
#include "peers/cublas_routines.hpp"

namespace bench {
namespace {

using std::int64_t;

template <class T>
class Block {
 public:
  using Real = typename Blas<T>::Real;
  using Number = std::conditional_t<std::is_class_v<T>, cuDoubleComplex, double>;

  Block(Pool &pool, const BlockJob &job)
      : pool_(pool),
        job_(job),
        set_elements_(((job.m + job.k) * job.n + 63) / 64 * 64),
        sets_(pool.bytes / static_cast<int64_t>(sizeof(T)) / set_elements_) {
    if (sets_ < 2 || 32 * job.m * job.k > pool.result_bytes || job.n > INT32_MAX) {
      throw std::runtime_error("a block needs a larger --pool");
    }
    if (pool.holds_parts_of != sizeof(Real))
      pool.machine.randomise(pool.vectors.get(), pool.bytes, sizeof(Real));
    pool.holds_parts_of = job.updates ? 0 : sizeof(Real);
    // The same coefficients, in double for the library and in the data's precision for cuBLAS.
    pool.machine.randomise(wide(), job.m * job.k * sizeof(Number), sizeof(double));
    pool.machine.randomise(native(), job.m * job.k * sizeof(T), sizeof(Real));
    check(cublasSetPointerMode(pool.machine.cublas(), CUBLAS_POINTER_MODE_HOST));
  }

  Line run() {
    check_agreement();
    int64_t set = 2;
    const auto timed = [&](auto method) {
      return median_us(pool_.machine, [&] { (this->*method)(set++); });
    };
    const auto vectors = static_cast<double>(job_.m + (job_.updates ? 2 : 1) * job_.k);
    const double bytes = vectors * static_cast<double>(job_.n * sizeof(T)) +
                         static_cast<double>(job_.m * job_.k * sizeof(Number));
    Timing peer{timed(&Block::gemm), "gemm"};
    if (const double us = job_.k == 1 ? timed(&Block::gemv) : peer.us; us < peer.us)
      peer = {us, "gemv"};
    return {job_.updates ? "block_axpy" : "block_dotc",
            {job_.variant},
            {job_.n, 1},
            std::to_string(job_.m) + " by " + std::to_string(job_.k),
            bytes,
            pool_.limits.floor_us(bytes, job_.updates),
            timed(&Block::ours),
            {{"cuBLAS", peer}}};
  }

 private:
  [[nodiscard]] T *x(int64_t set) const {
    return reinterpret_cast<T *>(pool_.vectors.get()) + set % sets_ * set_elements_;
  }
  [[nodiscard]] T *y(int64_t set) const { return x(set) + job_.m * job_.n; }
  [[nodiscard]] Number *wide() const { return reinterpret_cast<Number *>(pool_.results.get()); }
  [[nodiscard]] T *native() const {
    return reinterpret_cast<T *>(pool_.results.get() + pool_.result_bytes / 2);
  }

  void ours(int64_t set) const {
    const mvr::Vectors xs{x(set), job_.n, job_.m}, ys{y(set), job_.n, job_.k};
    job_.updates ? mvr::block_axpy(pool_.machine.context(), wide(), job_.m, xs, ys)
                 : mvr::block_dotc(pool_.machine.context(), xs, ys, wide(), job_.m);
  }

  void gemm(int64_t set) const {
    const int n = job_.n, m = job_.m, k = job_.k;
    const T one = Blas<T>::one, zero{};
    cublasHandle_t handle = pool_.machine.cublas();
    check(job_.updates ? Blas<T>::gemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, k, m, &one, x(set), n,
                                       native(), m, &one, y(set), n)
                       : Blas<T>::gemm(handle, CUBLAS_OP_C, CUBLAS_OP_N, m, k, n, &one, x(set), n,
                                       y(set), n, &zero, native(), m));
  }

  void gemv(int64_t set) const {
    const int n = job_.n, m = job_.m;
    const T one = Blas<T>::one, zero{};
    cublasHandle_t handle = pool_.machine.cublas();
    check(job_.updates ? Blas<T>::gemv(handle, CUBLAS_OP_N, n, m, &one, x(set), n, native(), 1,
                                       &one, y(set), 1)
                       : Blas<T>::gemv(handle, CUBLAS_OP_C, n, m, &one, x(set), n, y(set), 1, &zero,
                                       native(), 1));
  }

  void check_agreement() const {
    Machine &machine = pool_.machine;
    machine.copy(x(1), x(0), set_elements_ * sizeof(T));
    ours(0);
    gemm(1);
    const double allowed =
        (sizeof(Real) == sizeof(float) ? 1e-3 : 1e-12) * std::sqrt(job_.updates ? job_.m : job_.n);
    bool right = true;
    if (job_.updates) {
      const int64_t n = job_.n * job_.k;
      right = mvr::max_deviation(machine.context(), mvr::Vectors{y(0), n}, mvr::Vectors{y(1), n})
                  .absolute[0] <= allowed;
    } else {
      std::vector<double> got((std::is_class_v<T> ? 2 : 1) * job_.m * job_.k);
      std::vector<Real> wanted(got.size());
      machine.copy(got.data(), wide(), got.size() * sizeof(double));
      machine.copy(wanted.data(), native(), wanted.size() * sizeof(Real));
      right = std::equal(got.begin(), got.end(), wanted.begin(),
                         [&](double a, double b) { return std::fabs(a - b) <= allowed; });
    }
    if (!right) throw std::runtime_error("a block form and cuBLAS disagree");
  }

  Pool &pool_;
  BlockJob job_;
  int64_t set_elements_, sets_;
};

}  // namespace

Line time_block(Pool &pool, const BlockJob &job) {
  switch (job.variant) {
    case 's':
      return Block<float>(pool, job).run();
    case 'd':
      return Block<double>(pool, job).run();
    case 'c':
      return Block<cuComplex>(pool, job).run();
    default:
      return Block<cuDoubleComplex>(pool, job).run();
  }
}

}  // namespace bench
