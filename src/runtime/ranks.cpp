#include <runtime/checks/validate.hpp>
#include <runtime/errors.hpp>
#include <runtime/ranks.hpp>

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

namespace mvr::detail {
namespace {

using std::int64_t;
using std::uint64_t;

// Runs `body`, and keeps the first failure for later.
template <class Body>
void attempt(std::exception_ptr &failure, const Body &body) noexcept {
  try {
    body();
  } catch (...) {
    if (!failure) failure = std::current_exception();
  }
}

// The payload of a reduction. Up to 32 KB its size does not depend on the mode, nor on the functor
// unless that needs more than a reproducible complex sum does. Beyond that bandwidth costs more
// than latency, and nothing is padded.
int64_t payload_words(const HostAccumulators &accumulators) {
  constexpr int64_t least_words_each = 10, most_padded_words = 4096;
  const int64_t widest = accumulators.functor().accumulator(Mode::reproducible).bytes / 8;
  const int64_t padded = 1 + accumulators.count() * std::max(widest, least_words_each);
  return std::max(accumulators.size(), padded <= most_padded_words ? padded : 0);
}

}  // namespace

struct Ranks::Reduction {
  Reduction(const Signature &signature, int rank, int64_t words)
      : signature(signature), envelope(signature, rank, words, [this](auto *earlier, auto *later) {
          // Nothing may throw inside MPI, so the scratch space is what the envelope has copied.
          if (accumulators) accumulators->merge(earlier, later, accumulators->words().data());
        }) {}

  void finish() {
    envelope.require_agreement();
    if (!accumulators) return;
    std::copy_n(envelope.payload(), accumulators->size(), accumulators->words().data());
    if (accumulators->length() == HostAccumulators::failed) fail_with_another_rank(signature);
    accumulators->finish(*backend);
  }

  Signature signature;
  Envelope envelope;
  std::optional<HostAccumulators> accumulators;  // a withdrawn call has none, and no back end
  Backend *backend = nullptr;
  Communicator::Wait wait;
};

Ranks::Ranks(std::unique_ptr<Communicator> communicator) : communicator_(std::move(communicator)) {}

Ranks::~Ranks() {
  std::exception_ptr ignored;
  for (const Reduction &reduction : deferred_) attempt(ignored, reduction.wait);
}

Ranks::Admission Ranks::admit(const Request &request) {
  const Functor &functor = request.functor;
  const bool reduces = functor.results.size > 0;
  const Mode mode = request.is_reproducible ? Mode::reproducible : Mode::plain;
  const int64_t rows = request.rows.value, columns = request.columns.value;
  std::exception_ptr bad_size;
  attempt(bad_size, [&] {
    check_size(request.rows.name, rows);
    check_size(request.columns.name, columns);
  });
  std::exception_ptr refusal = std::exchange(refusal_of_next_, nullptr);
  if (!refusal) refusal = bad_size;

  Admission admission;
  Signature &signature = admission.signature;
  if (reduces) {
    signature.set_function(request.function);
    signature.rows = rows;
    signature.columns = columns;
    signature.accumulator_bytes = static_cast<std::int32_t>(functor.accumulator(mode).bytes);
    signature.is_reproducible = request.is_reproducible;
    signature.is_started = std::exchange(defers_next_, false);
    signature.is_withdrawn = refusal != nullptr;
  } else {  // of a call that only writes vectors, the ranks share nothing but the indices
    signature.set_function("a functor that uses index() and has no result");
  }

  // A collective that throws here does so on every rank, and none goes on to the next.
  attempt(refusal, [&] {
    if (reduces && request.is_checked) compare_calls(signature);
    if (functor.uses_index) admission.first_index = first_index(signature, request.n);
    if (!signature.is_withdrawn || (!bad_size && (rows == 0 || columns == 0))) return;
    std::list<Reduction> node;
    node.emplace_back(signature, communicator_->rank(),
                      bad_size ? 0 : payload_words({functor, mode, rows, columns}));
    join(node);
  });
  if (refusal) std::rethrow_exception(refusal);
  return admission;
}

void Ranks::compare_calls(Signature signature) {
  signature.step = Signature::Step::check;
  Envelope envelope(signature, communicator_->rank(), 0, nullptr);
  communicator_->merge(envelope.message());
  envelope.require_agreement();
}

// The ranks gather each other's n. A scan would move less, but could not meet the collective of a
// rank that has called another functor, and both would hang.
int64_t Ranks::first_index(Signature signature, int64_t n) {
  if (stated_first_index >= 0) return stated_first_index;
  signature.step = Signature::Step::first_index;
  const int rank = communicator_->rank(), ranks = communicator_->size();
  Envelope envelope(signature, rank, ranks, [ranks](const uint64_t *earlier, uint64_t *later) {
    std::transform(earlier, earlier + ranks, later, later, std::plus<>());
  });
  uint64_t *lengths = envelope.payload();
  lengths[rank] = std::max<int64_t>(n, 0);
  communicator_->merge(envelope.message());
  envelope.require_agreement();
  return static_cast<int64_t>(std::accumulate(lengths, lengths + rank, uint64_t{0}));
}

void Ranks::reduce(Backend &backend, const Signature &signature, HostAccumulators accumulators,
                   const std::function<void(HostAccumulators &)> &fill) {
  std::list<Reduction> node;  // which can join the deferred ones without moving
  Reduction &reduction =
      node.emplace_back(signature, communicator_->rank(), payload_words(accumulators));
  reduction.backend = &backend;
  HostAccumulators &own = reduction.accumulators.emplace(std::move(accumulators));
  std::exception_ptr failure;
  attempt(failure, [&] { fill(own); });
  if (failure) own.fail();
  std::copy_n(own.words().data(), own.size(), reduction.envelope.payload());

  join(node);
  if (failure) std::rethrow_exception(failure);
  if (!signature.is_started) reduction.finish();
}

void Ranks::join(std::list<Reduction> &node) {
  Reduction &reduction = node.front();
  if (!reduction.signature.is_started) return communicator_->merge(reduction.envelope.message());
  reduction.wait = communicator_->start_merge(reduction.envelope.message());
  deferred_.splice(deferred_.end(), node);
}

void Ranks::skip_next() {
  defers_next_ = false;
  refusal_of_next_ = nullptr;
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
