// Makes a context's reductions global: one collective a call, between the back end and the
// finaliser. HostRanks makes it in host memory, and the CUDA back end's StreamRanks on the stream.
#pragma once

#include <runtime/delivery.hpp>
#include <runtime/ranks/signature.hpp>

#include <exception>
#include <functional>
#include <optional>

namespace mvr::detail {

// Runs `body`, and keeps the first failure for later.
template <class Body>
void attempt(std::exception_ptr &failure, const Body &body) noexcept {
  try {
    body();
  } catch (...) {
    if (!failure) failure = std::current_exception();
  }
}

// For sizes that are still to be checked.
inline std::int64_t saturated_product(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

class Ranks {
 public:
  // The count of the global batch, or the m or k of a block.
  struct Size {
    const char *name;
    std::int64_t value;
  };

  // A call as this rank's caller made it. Nothing in it has been checked.
  struct Request {
    const char *function;
    const Functor &functor;  // or its first pass
    std::int64_t n;
    Size rows, columns;
    std::optional<Window> window = std::nullopt;
    Span<Pass> passes = {};
    bool is_scan = false, is_backward = false;

    [[nodiscard]] bool has_collective(const Functor &pass) const {
      return pass.reduces || (window && pass.results.size > 0);
    }
  };

  // A call that may go on.
  struct Admission {
    Signature signature;
    std::int64_t n = 0;
    Window window;
    // The index of this rank's first element, if the functor uses index().
    std::int64_t first_index = 0;
    const double *more_first_index = nullptr;

    [[nodiscard]] std::int64_t accumulators() const {
      return saturated_product(signature.rows, signature.columns);
    }
    [[nodiscard]] const AccumulatorInfo &accumulator(const Functor &functor) const {
      return functor.accumulator(signature.is_reproducible ? Mode::reproducible : Mode::plain);
    }
    [[nodiscard]] Call with_first_index(Call call) const {
      call.first_index = first_index;
      call.more_first_index = more_first_index;
      return call;
    }
  };

  Ranks() = default;
  Ranks(const Ranks &) = delete;
  Ranks &operator=(const Ranks &) = delete;
  virtual ~Ranks() = default;

  // Each call begins here, once. This uses up mvr_start, and makes the collectives that come before
  // the kernel: that of the checking mode, and the one that finds the first index. If it throws,
  // the other ranks have been told. Otherwise a call that has results, and rows and columns, must
  // go on to reduce() or scan().
  Admission admit(const Request &request, bool is_reproducible, bool is_checked);

  // One collective, which ends at wait() if the signature is started. `fill` writes this rank's
  // accumulators. If it throws, the rank still joins, so that the call fails on all ranks and hangs
  // on none.
  using Fill = std::function<Delivery(void *accumulators)>;
  virtual void reduce(const Admission &admission, const Functor &functor, const Fill &fill) = 0;

  // `total` writes the totals of this rank's rows, and may throw as `fill` may. `finish` gets those
  // of all the ranks before it, or null on the first.
  using Total = std::function<void(void *totals)>;
  using Finish = std::function<void(const void *before)>;
  virtual void scan(const Admission &admission, const Functor &of_totals, bool backward,
                    const Total &total, const Finish &finish) = 0;

  // Memory for the values that the passes of the call in hand carry.
  virtual std::uint64_t *carried(std::int64_t words) = 0;

  void defer_next() { defers_next_ = true; }
  // The next call is to join the other ranks, and then throw this.
  void refuse_next(const std::exception_ptr &refusal) {
    if (!refusal_of_next_) refusal_of_next_ = refusal;
  }
  [[nodiscard]] bool refuses_next() const { return refusal_of_next_ != nullptr; }
  // For a call that cannot even be admitted.
  void skip_next();
  // Ends all that was deferred, and then throws if any of it failed.
  void wait();

  virtual void set_timeout(double seconds) = 0;

  std::int64_t stated_first_index = -1;

 protected:
  // Comes first in a call that may have a collective.
  virtual void start_call() {}
  virtual void compare_calls(const Signature & /*signature*/) {}
  virtual void find_first_index(Admission &admission) = 0;
  // Takes the place of a refused call's collectives. Its size is unknown if that was the mistake.
  virtual void withdraw(const Admission &admission, const Request &request, bool has_size) = 0;
  virtual void end_deferred() = 0;

 private:
  std::exception_ptr refusal_of_next_;
  bool defers_next_ = false;
};

}  // namespace mvr::detail
