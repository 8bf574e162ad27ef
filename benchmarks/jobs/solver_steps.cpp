#include "solver_steps.hpp"

#include <mvreduce/mvreduce.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <limits>
#include <stdexcept>

namespace bench {
namespace {

using std::int64_t;
using Numbers = std::vector<double>;

// The fields in the pool, in this order. The stand-in operator reads the last three beside p.
enum Field : int64_t { x_field, r_field, p_field, ap_field, links_field, fields = links_field + 3 };

constexpr int cg_step_passes = 10, iterations_in_graph = 20;

template <class T>
class Steps {
 public:
  static constexpr bool is_fixed = std::is_same_v<T, mvr_qh>;
  static constexpr int part_bytes = is_fixed ? 2 : alignof(T);
  using Scalar = std::conditional_t<std::is_class_v<T>, std::complex<double>, double>;

  Steps(Pool &pool, std::string variant, Shape shape, int64_t live)
      : pool_(pool), variant_(std::move(variant)), shape_(shape), live_(live) {}

  // The bytes of one vector.
  static int64_t bytes_of(int64_t n) {
    return mvr::Vectors<T>(nullptr, n).stride * int64_t{sizeof(T)};
  }

  Line time_iteration() {
    prepare_cg();
    // The three calls get their coefficients ready-made, and these are about what the step finds.
    const auto alpha = on_machine(Numbers(shape_.count, 0x1p-48));
    const auto beta = on_machine(std::vector<Scalar>(shape_.count, 1));
    const auto pap = on_machine(Numbers(shape_.count));
    const auto three_calls = [&] {
      mvr::redot(context_, p_, ap_, pap.get());
      mvr::cg_update(context_, alpha.get(), p_, ap_, x_, r_, rr_.get());
      mvr::xpay(context_, r_, beta.get(), p_);
    };
    const double operator_us = iteration_us([] {});
    const double step_us = iteration_us([&] { step(); }) - operator_us;
    check_still_live();
    Line result = line("cg_step", "iteration", cg_step_passes * live_, step_us);
    result.peers["mvreduce"] = {iteration_us(three_calls) - operator_us, "three calls"};
    return result;
  }

  Line time_cg_step() {
    prepare_cg();
    const double us = median_us(machine_, [&] { step(); });
    check_still_live();
    return line("cg_step", share_live(), cg_step_passes * live_, us);
  }

  Line time_multishift_update() {
    const auto same = [&](double value) { return on_machine(Numbers(shape_.count, value)); };
    const double alpha = 0.25, beta = 0.5, zeta = 0.75;
    const auto active = on_machine(by_state(1, 0));
    const auto alphas = same(alpha), betas = same(beta), zetas = same(zeta);
    const mvr::Vectors<T> shared_r{r_.data, r_.n, r_.count, 1, 0};
    const auto update = [&] {
      mvr::multishift_update(context_, active.get(), alphas.get(), betas.get(), zetas.get(),
                             shared_r, x_, p_);
    };
    check("multishift_update", update, [&] {
      mvr::axpy(context_, alpha, p_, x_);
      mvr::axpby(context_, zeta, shared_r, beta, p_);
    });
    return line("multishift_update", share_live(), 4 * live_ + 1, median_us(machine_, update));
  }

 private:
  [[nodiscard]] int64_t field_bytes() const { return padded(bytes_of(shape_.n) * shape_.count); }
  [[nodiscard]] mvr::Vectors<T> field(Field which) const {
    return {reinterpret_cast<T *>(pool_.vectors.get() + which * field_bytes()), shape_.n,
            shape_.count};
  }

  template <class Number>
  [[nodiscard]] std::shared_ptr<Number> on_machine(const std::vector<Number> &values) const {
    const auto bytes = static_cast<int64_t>(values.size() * sizeof(Number));
    const std::shared_ptr<char> memory = machine_.allocate(bytes);
    machine_.copy(memory.get(), values.data(), bytes);
    return std::reinterpret_pointer_cast<Number>(memory);
  }

  [[nodiscard]] bool is_live(int64_t v) const { return v * live_ % shape_.count < live_; }
  [[nodiscard]] Numbers by_state(double if_live, double if_converged) const {
    Numbers values(shape_.count);
    for (int64_t v = 0; v < shape_.count; ++v) values[v] = is_live(v) ? if_live : if_converged;
    return values;
  }
  [[nodiscard]] std::string share_live() const { return std::to_string(live_) + " live"; }

  void apply_operator() const {
    machine_.apply_stand_in(p_.data, field(links_field).data, ap_.data, field_bytes(), part_bytes);
  }

  // The same random numbers each time.
  void reset() const {
    pool_.holds_parts_of = 0;
    machine_.randomise(pool_.vectors.get(), fields * field_bytes(), std::max(part_bytes, 4));
    apply_operator();
  }

  [[nodiscard]] std::array<Numbers, 3> norms_after(const std::function<void()> &work) const {
    reset();
    work();
    return {mvr::norm2(context_, x_), mvr::norm2(context_, r_), mvr::norm2(context_, p_)};
  }

  // `call` must do to the live vectors what `reference` does, and nothing to the others.
  void check(const std::string &name, const std::function<void()> &call,
             const std::function<void()> &reference) const {
    const double tolerance = is_fixed ? 1e-4 : part_bytes == sizeof(float) ? 1e-5 : 1e-11;
    const auto before = norms_after([] {}), after = norms_after(reference), got = norms_after(call);
    for (std::size_t i = 0; i < got.size(); ++i) {
      for (int64_t v = 0; v < shape_.count; ++v) {
        const double wanted = (is_live(v) ? after : before)[i][v];
        if (!(std::fabs(got[i][v] - wanted) <= tolerance * wanted))
          throw std::runtime_error("wrong result from " + name + "_" + variant_);
      }
    }
  }

  void step() const { mvr::cg_step(context_, rr_.get(), goal_.get(), p_, ap_, x_, r_, rr_.get()); }

  // Checks the step, and then makes r so much smaller than p that further steps change little. They
  // can then be repeated for as long as the timing takes, and neither converge nor overflow.
  void prepare_cg() const {
    const auto first_step = [&] {
      mvr::norm2(context_, r_, rr_.get());
      step();
    };
    check("cg_step", first_step, [&] {
      const Numbers old_rr = mvr::norm2(context_, r_), pap = mvr::redot(context_, p_, ap_);
      Numbers alpha(shape_.count);
      std::transform(old_rr.begin(), old_rr.end(), pap.begin(), alpha.begin(), std::divides());
      const Numbers new_rr = mvr::cg_update(context_, alpha, p_, ap_, x_, r_).rr;
      std::vector<Scalar> beta(shape_.count);
      std::transform(new_rr.begin(), new_rr.end(), old_rr.begin(), beta.begin(), std::divides());
      mvr::xpay(context_, r_, beta, p_);
    });
    reset();
    mvr::scale(context_, 0x1p-24, r_);
    mvr::norm2(context_, r_, rr_.get());
  }

  // A step that skipped vectors which count as live would look faster than it is.
  void check_still_live() const {
    Numbers kept(shape_.count);
    machine_.copy(kept.data(), rr_.get(), shape_.count * int64_t{sizeof(double)});
    const Numbers wanted = mvr::norm2(context_, r_);
    for (int64_t v = 0; v < shape_.count; ++v) {
      if (!(std::fabs(kept[v] / wanted[v] - 1) < (is_fixed ? 1e-6 : 1e-9)))
        throw std::runtime_error("cg_step has lost its residual while it was timed");
    }
  }

  [[nodiscard]] double iteration_us(const std::function<void()> &algebra) const {
    const std::function<void()> replay = machine_.record([&] {
      for (int i = 0; i < iterations_in_graph; ++i) {
        apply_operator();
        algebra();
      }
    });
    return median_us(machine_, replay) / iterations_in_graph;
  }

  [[nodiscard]] Line line(const std::string &functor, const std::string &layout, int64_t passes,
                          double us) const {
    const auto bytes = static_cast<double>(passes * bytes_of(shape_.n));
    return {functor, variant_, shape_, layout, bytes, pool_.limits.floor_us(bytes, true), us, {}};
  }

  Pool &pool_;
  std::string variant_;
  Shape shape_;
  int64_t live_;
  Machine &machine_ = pool_.machine;
  const mvr::Context &context_ = machine_.context();
  mvr::Vectors<T> x_ = field(x_field), r_ = field(r_field), p_ = field(p_field),
                  ap_ = field(ap_field);
  std::shared_ptr<double> rr_ = on_machine(Numbers(shape_.count));
  std::shared_ptr<double> goal_ = on_machine(by_state(0, std::numeric_limits<double>::infinity()));
};

template <class Job>
auto in_variant(Pool &pool, const std::string &variant, Shape shape, int64_t live, const Job &job) {
  if (variant == "s") return job(Steps<float>(pool, variant, shape, live));
  if (variant == "d") return job(Steps<double>(pool, variant, shape, live));
  if (variant == "c") return job(Steps<std::complex<float>>(pool, variant, shape, live));
  if (variant == "z") return job(Steps<std::complex<double>>(pool, variant, shape, live));
  if (variant == "qh") return job(Steps<mvr_qh>(pool, variant, shape, live));
  throw std::runtime_error("there are no solver steps in " + variant);
}

}  // namespace

bool solver_steps_fit(Pool &pool, const std::string &variant, Shape shape) {
  const int64_t bytes = in_variant(pool, variant, shape, 0,
                                   [&](const auto &steps) { return steps.bytes_of(shape.n); });
  return fields * padded(bytes * shape.count) <= pool.bytes;
}

Line time_cg_iteration(Pool &pool, const std::string &variant, Shape shape) {
  return in_variant(pool, variant, shape, shape.count,
                    [](auto steps) { return steps.time_iteration(); });
}

std::vector<Line> time_live_vectors(Pool &pool, const std::string &variant, Shape shape,
                                    int64_t live) {
  return in_variant(pool, variant, shape, live, [](auto steps) {
    return std::vector<Line>{steps.time_cg_step(), steps.time_multishift_update()};
  });
}

}  // namespace bench
