// Makes a context's reductions global: one collective a call, between the back end and the
// finaliser.
#pragma once

#include <runtime/communicator.hpp>
#include <runtime/host_accumulators.hpp>

#include <functional>
#include <list>
#include <memory>
#include <vector>

namespace mvr::detail {

class Ranks {
 public:
  explicit Ranks(std::unique_ptr<Communicator> communicator);
  Ranks(const Ranks &) = delete;
  Ranks &operator=(const Ranks &) = delete;
  ~Ranks();

  // The global index of this rank's first element, of `n`.
  std::int64_t first_index(std::int64_t n);

  // `fill` makes this rank's accumulators. If it throws, the rank still joins the collective, so
  // that the call fails on all ranks and hangs on none.
  void reduce(Backend &backend, const char *function, HostAccumulators accumulators,
              const std::function<void(HostAccumulators &)> &fill);

  void defer_next() { defers_next_ = true; }
  // Ends all that was deferred, and then throws if any of it failed.
  void wait();

  std::int64_t stated_first_index = -1;

 private:
  struct Reduction {
    Reduction(Backend &backend, const char *function, HostAccumulators accumulators);
    void finish() const;

    Backend &backend;
    const char *function;
    HostAccumulators accumulators;
    std::vector<std::uint64_t> spare;  // merging runs inside MPI, where nothing may throw
    Communicator::Message message;
    Communicator::Wait wait;
  };

  std::unique_ptr<Communicator> communicator_;
  std::list<Reduction> deferred_;
  bool defers_next_ = false;
};

}  // namespace mvr::detail
