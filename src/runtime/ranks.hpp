// Makes a context's reductions global: one collective a call, between the back end and the
// finaliser.
#pragma once

#include <runtime/communicator.hpp>
#include <runtime/envelope.hpp>
#include <runtime/host_accumulators.hpp>

#include <exception>
#include <functional>
#include <list>
#include <memory>

namespace mvr::detail {

class Ranks {
 public:
  // The count of a batch, or the m or k of a block.
  struct Size {
    const char *name;
    std::int64_t value;
  };

  // A call as this rank's caller made it. Nothing in it has been checked.
  struct Request {
    const char *function;
    const Functor &functor;
    std::int64_t n;
    Size rows, columns;
    bool is_reproducible, is_checked;
  };

  struct Admission {
    Signature signature;
    std::int64_t first_index = 0;  // of this rank's elements, if the functor uses index()
  };

  explicit Ranks(std::unique_ptr<Communicator> communicator);
  Ranks(const Ranks &) = delete;
  Ranks &operator=(const Ranks &) = delete;
  ~Ranks();

  // Each call of a functor begins here, once. This uses up mvr_start, and makes the collectives
  // that come before the kernel: that of the checking mode, and the one that finds the first index.
  // If it throws, the other ranks have been told. Otherwise a call that has results, and rows and
  // columns, must go on to reduce().
  Admission admit(const Request &request);

  // One collective, which ends at wait() if the signature is started. `fill` makes this rank's
  // accumulators. If it throws, the rank still joins, so that the call fails on all ranks and hangs
  // on none.
  void reduce(Backend &backend, const Signature &signature, HostAccumulators accumulators,
              const std::function<void(HostAccumulators &)> &fill);

  void defer_next() { defers_next_ = true; }
  void cancel_deferring() { defers_next_ = false; }
  // The next call is to join the other ranks, and then throw this.
  void refuse_next(const std::exception_ptr &refusal) { refusal_of_next_ = refusal; }
  // For a call that cannot even be admitted.
  void skip_next();
  // Ends all that was deferred, and then throws if any of it failed.
  void wait();

  std::int64_t stated_first_index = -1;

 private:
  struct Reduction;

  void compare_calls(Signature signature);
  std::int64_t first_index(Signature signature, std::int64_t n);
  // Makes the collective of the one reduction in `node`, or starts it and keeps the node.
  void join(std::list<Reduction> &node);

  std::unique_ptr<Communicator> communicator_;
  std::list<Reduction> deferred_;
  std::exception_ptr refusal_of_next_;
  bool defers_next_ = false;
};

}  // namespace mvr::detail
