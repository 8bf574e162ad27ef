#include <runtime/errors.hpp>
#include <runtime/ranks.hpp>

#include <algorithm>
#include <exception>
#include <string>
#include <utility>

namespace mvr::detail {
namespace {

// Runs `body`, and keeps the first failure for later.
template <class Body>
void attempt(std::exception_ptr &failure, const Body &body) noexcept {
  try {
    body();
  } catch (...) {
    if (!failure) failure = std::current_exception();
  }
}

}  // namespace

Ranks::Reduction::Reduction(Backend &backend, const char *function, HostAccumulators accumulators)
    : backend(backend),
      function(function),
      accumulators(std::move(accumulators)),
      spare(this->accumulators.words().size()),
      message{this->accumulators.words().data(),
              static_cast<std::int64_t>(this->accumulators.words().size()),
              [this](auto *earlier, auto *later) {
                this->accumulators.merge(earlier, later, spare.data());
              }} {}

void Ranks::Reduction::finish() const {
  if (accumulators.length() == HostAccumulators::failed) {
    throw Error(MVR_RUNTIME_ERROR,
                std::string("a rank's call of ") + function + " failed, and its message says why");
  }
  accumulators.finish(backend);
}

Ranks::Ranks(std::unique_ptr<Communicator> communicator) : communicator_(std::move(communicator)) {}

Ranks::~Ranks() {
  std::exception_ptr ignored;
  for (const Reduction &reduction : deferred_) attempt(ignored, reduction.wait);
}

std::int64_t Ranks::first_index(std::int64_t n) {
  if (stated_first_index >= 0) return stated_first_index;
  return communicator_->sum_before(std::max<std::int64_t>(n, 0));
}

void Ranks::reduce(Backend &backend, const char *function, HostAccumulators accumulators,
                   const std::function<void(HostAccumulators &)> &fill) {
  const bool defers = std::exchange(defers_next_, false);
  std::list<Reduction> node;  // which can join the deferred ones without moving
  Reduction &reduction = node.emplace_back(backend, function, std::move(accumulators));
  std::exception_ptr failure;
  attempt(failure, [&] { fill(reduction.accumulators); });
  if (failure) reduction.accumulators.fail();

  if (defers) {
    reduction.wait = communicator_->start_merge(reduction.message);
    deferred_.splice(deferred_.end(), node);
  } else {
    communicator_->merge(reduction.message);
  }
  if (failure) std::rethrow_exception(failure);
  if (!defers) reduction.finish();
}

void Ranks::wait() {
  defers_next_ = false;
  std::exception_ptr failure;
  for (; !deferred_.empty(); deferred_.pop_front()) {
    attempt(failure, [&] {
      deferred_.front().wait();
      deferred_.front().finish();
    });
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace mvr::detail
