#include <runtime/errors.hpp>
#include <runtime/host_accumulators.hpp>
#include <runtime/ranks/envelope.hpp>
#include <runtime/ranks/host_ranks.hpp>

#include <algorithm>
#include <list>
#include <numeric>
#include <utility>

namespace mvr::detail {
namespace {

using std::int64_t;
using std::uint64_t;

HostAccumulators accumulators_for(const Ranks::Admission &admission, const Functor &functor) {
  return {functor, admission.accumulator(functor).mode, admission.accumulators(), admission.window};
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

struct Reduction {
  Reduction(const Signature &signature, int rank, int64_t words)
      : signature(signature), envelope(signature, rank, words, [this](auto *earlier, auto *later) {
          // Nothing may throw inside MPI, so the scratch space is what the envelope has copied.
          if (accumulators) accumulators->merge(earlier, later, accumulators->words().data());
        }) {}

  void finish(Backend &backend) {
    envelope.require_agreement();
    if (!accumulators) return;
    std::copy_n(envelope.payload(), accumulators->size(), accumulators->words().data());
    if (accumulators->has_failed()) fail_with_another_rank(signature);
    accumulators->finish(backend, delivery.get());
  }

  Signature signature;
  Envelope envelope;
  std::optional<HostAccumulators> accumulators;  // a withdrawn call has none
  KeptDelivery delivery;
  Communicator::Wait wait;
};

class HostRanks final : public Ranks {
 public:
  HostRanks(Backend &backend, std::unique_ptr<Communicator> communicator)
      : backend_(backend), communicator_(std::move(communicator)) {}

  ~HostRanks() override {
    std::exception_ptr ignored;
    for (const Reduction &reduction : deferred_) attempt(ignored, reduction.wait);
  }

  void reduce(const Admission &admission, const Functor &functor, const Fill &fill) override {
    HostAccumulators accumulators = accumulators_for(admission, functor);
    std::list<Reduction> node;  // which can join the deferred ones without moving
    Reduction &reduction =
        node.emplace_back(admission.signature, communicator_->rank(), payload_words(accumulators));
    HostAccumulators &own = reduction.accumulators.emplace(std::move(accumulators));
    std::exception_ptr failure;
    attempt(failure, [&] {
      backend_.refuse_capture("a reduction across MPI ranks waits on the host");
      reduction.delivery = {backend_, functor, fill(own.own()), own.count()};
      own.spread(admission.n);
    });
    if (failure) own.fail();
    std::copy_n(own.words().data(), own.size(), reduction.envelope.payload());

    join(node);
    if (failure) std::rethrow_exception(failure);
    if (!admission.signature.is_started) reduction.finish(backend_);
  }

  // The totals reach only later ranks, so a first collective makes sure that all are in this call.
  void scan(const Admission &admission, const Functor &of_totals, bool backward, const Total &total,
            const Finish &finish) override {
    HostAccumulators totals = accumulators_for(admission, of_totals);
    std::vector<uint64_t> spare(totals.size());
    std::exception_ptr failure;
    attempt(failure, [&] {
      backend_.refuse_capture("a scan across MPI ranks waits on the host");
      admission.accumulator(of_totals).reset(totals.own(), totals.count());
      total(totals.own());
    });
    Signature signature = admission.signature;
    signature.is_withdrawn = failure != nullptr;
    attempt(failure, [&] { agree_on(signature); });
    if (failure) std::rethrow_exception(failure);

    Communicator::Message message{totals.words().data(), totals.size(),
                                  [&](const uint64_t *earlier, uint64_t *later) {
                                    totals.merge(earlier, later, spare.data());
                                  }};
    communicator_->merge_earlier(message, backward);
    const bool is_first = communicator_->rank() == (backward ? communicator_->size() - 1 : 0);
    finish(is_first ? nullptr : totals.own());
  }

  uint64_t *carried(int64_t words) override {
    carried_.resize(words);
    return carried_.data();
  }

  void set_timeout(double /*seconds*/) override {
    refuse("context has an MPI communicator, which has no timeout");
  }

 private:
  void agree_on(const Signature &signature) {
    Envelope envelope(signature, communicator_->rank(), 0, nullptr);
    communicator_->merge(envelope.message());
    envelope.require_agreement();
  }

  void compare_calls(const Signature &signature) override {
    Signature check = signature;
    check.step = Signature::Step::check;
    agree_on(check);
  }

  // The ranks gather each other's n. A scan would move less, but could not meet the collective of a
  // rank that has called another functor, and both would hang.
  void find_first_index(Admission &admission) override {
    Signature signature = admission.signature;
    signature.step = Signature::Step::first_index;
    const int rank = communicator_->rank(), ranks = communicator_->size();
    Envelope envelope(signature, rank, ranks, [ranks](const uint64_t *earlier, uint64_t *later) {
      std::transform(earlier, earlier + ranks, later, later, std::plus<>());
    });
    uint64_t *lengths = envelope.payload();
    lengths[rank] = admission.n;
    communicator_->merge(envelope.message());
    envelope.require_agreement();
    admission.first_index =
        static_cast<int64_t>(std::accumulate(lengths, lengths + rank, uint64_t{0}));
  }

  // The other ranks fail at their first collective, so there is no need to join their later ones.
  void withdraw(const Admission &admission, const Request &request, bool has_size) override {
    std::list<Reduction> node;
    const bool has_payload = has_size && !request.is_scan;
    node.emplace_back(
        admission.signature, communicator_->rank(),
        has_payload ? payload_words(accumulators_for(admission, request.functor)) : 0);
    join(node);
  }

  // Makes the collective of the one reduction in `node`, or starts it and keeps the node.
  void join(std::list<Reduction> &node) {
    Reduction &reduction = node.front();
    if (!reduction.signature.is_started) return communicator_->merge(reduction.envelope.message());
    reduction.wait = communicator_->start_merge(reduction.envelope.message());
    deferred_.splice(deferred_.end(), node);
  }

  void end_deferred() override {
    std::exception_ptr failure;
    for (; !deferred_.empty(); deferred_.pop_front()) {
      attempt(failure, [&] {
        deferred_.front().wait();
        deferred_.front().finish(backend_);
      });
    }
    if (failure) std::rethrow_exception(failure);
  }

  Backend &backend_;
  std::unique_ptr<Communicator> communicator_;
  std::list<Reduction> deferred_;
  std::vector<uint64_t> carried_;
};

}  // namespace

std::unique_ptr<Ranks> ranks_on_host(Backend &backend, std::unique_ptr<Communicator> communicator) {
  return std::make_unique<HostRanks>(backend, std::move(communicator));
}

}  // namespace mvr::detail
