#include <backends/cuda/ranks/collective.hpp>
#include <backends/cuda/ranks/stream_ranks.hpp>
#include <runtime/errors.hpp>

#include <deque>
#include <utility>

namespace mvr::cuda {
namespace {

using namespace detail;
using std::int64_t;
using std::uint64_t;

class StreamRanks final : public Ranks {
 public:
  StreamRanks(Backend &backend, Workspace &workspace,
              std::unique_ptr<StreamCommunicator> communicator)
      : backend_(backend), workspace_(workspace), network_(workspace, std::move(communicator)) {
    workspace.reserve_messages();
  }

  ~StreamRanks() override {
    if (!workspace_.is_lost()) return;
    [[maybe_unused]] const void *gone[] = {side_.release(), sealed_.release(),
                                           exchanged_.release()};
  }

  void reduce(const Admission &admission, const Functor &functor, const Fill &fill) override {
    const Workspace::Scope scope(workspace_);
    Collective collective(network_, admission, &functor);
    Delivery delivery{};
    KeptDelivery kept;
    std::exception_ptr failure;
    attempt(failure, [&] {
      delivery = fill(collective.own());
      if (!admission.signature.is_started) return;
      kept = {backend_, functor, delivery, admission.accumulators(),
              [&](const void *data, int64_t words) {
                return workspace_.holds("", data) ? network_.take(words) : nullptr;
              }};
    });
    collective.seal(failure != nullptr);

    if (admission.signature.is_started && !failure) return start(collective, std::move(kept));
    follow_started();
    collective.reduce(workspace_.queue.stream());
    if (!failure) return collective.finish(backend_, delivery);
    collective.finish_without_results();
    std::rethrow_exception(failure);
  }

  void scan(const Admission &admission, const Functor &of_totals, bool backward, const Total &total,
            const Finish &finish) override {
    const Workspace::Scope scope(workspace_);
    Collective collective(network_, admission, &of_totals);
    std::exception_ptr failure;
    attempt(failure, [&] { total(collective.own()); });
    const uint64_t *before = scan(collective, backward, failure != nullptr);
    if (failure) std::rethrow_exception(failure);
    finish(before);
  }

  uint64_t *carried(int64_t words) override {
    const Workspace::Scope scope(workspace_);
    return network_.take(words);
  }

  void set_timeout(double seconds) override { network_.monitor.watchdog.set_timeout(seconds); }

 private:
  struct Started {
    Collective collective;
    KeptDelivery delivery;
  };

  void start_call() override {
    const Workspace::Scope scope(workspace_);
    network_.monitor.watchdog.require_sound();
    require_same_capture();
    network_.position = started_.empty() ? 0 : end_of_started_;
  }

  void find_first_index(Admission &admission) override {
    const Workspace::Scope scope(workspace_);
    Admission of_lengths = admission;
    of_lengths.signature.step = Signature::Step::first_index;
    Collective collective(network_, of_lengths, nullptr);
    admission.more_first_index = reinterpret_cast<const double *>(scan(collective, false, false));
  }

  // The other ranks will not hear of it until they wait, so they make all the call's collectives.
  void withdraw(const Admission &admission, const Request &request, bool has_size) override {
    if (!has_size) {
      ++network_.missed;
      return;
    }
    const Workspace::Scope scope(workspace_);
    const auto join = [&](const Functor &functor) {
      Collective collective(network_, admission, &functor);
      if (request.is_scan) {
        scan(collective, request.is_backward, true);
        return;
      }
      collective.seal(true);
      follow_started();
      collective.reduce(workspace_.queue.stream());
      collective.finish_without_results();
    };
    if (request.passes.size == 0) join(request.functor);
    for (const Pass &pass : request.passes) {
      if (request.has_collective(*pass.functor)) join(*pass.functor);
    }
  }

  const uint64_t *scan(Collective &collective, bool backward, bool has_failed) {
    collective.seal(has_failed);
    follow_started();
    const uint64_t *before = collective.scan(backward);
    collective.finish_without_results();
    return before;
  }

  // The exchanges go on a stream of their own, beside the caller's next kernels.
  void start(Collective &collective, KeptDelivery delivery) {
    const char *doing = "starting a collective";
    check(cudaEventRecord(sealed_.get(), workspace_.queue.stream()), doing);
    check(cudaStreamWaitEvent(side_.get(), sealed_.get()), doing);
    collective.reduce(side_.get());
    collective.report_end(side_.get());
    check(cudaEventRecord(exchanged_.get(), side_.get()), doing);
    started_.push_back({collective, std::move(delivery)});
    capture_of_started_ = workspace_.queue.capture().id;
    end_of_started_ = network_.position;
  }

  // A communicator makes one collective at a time.
  void follow_started() const {
    if (started_.empty()) return;
    check(cudaStreamWaitEvent(workspace_.queue.stream(), exchanged_.get()),
          "waiting for a collective");
  }

  void end_deferred() override {
    if (started_.empty()) return;
    const Workspace::Scope scope(workspace_);
    require_same_capture();
    std::exception_ptr failure;
    attempt(failure, [&] { follow_started(); });
    for (; !started_.empty(); started_.pop_front()) {
      Started &next = started_.front();
      attempt(failure, [&] { next.collective.finish(backend_, next.delivery.get()); });
    }
    if (failure) std::rethrow_exception(failure);
  }

  void require_same_capture() {
    if (started_.empty() || capture_of_started_ == workspace_.queue.capture().id) return;
    if (capture_of_started_ == 0)
      refuse("stream is being captured, but a reduction from before still needs its mvr_wait");
    started_.clear();
    refuse("a reduction was started in a capture, which has ended without its mvr_wait");
  }

  Backend &backend_;
  Workspace &workspace_;
  Network network_;

  std::deque<Started> started_;
  unsigned long long capture_of_started_ = 0;
  int64_t end_of_started_ = 0;  // in the message memory
  Stream side_ = new_stream(/*is_urgent=*/true);
  Event sealed_ = new_event(), exchanged_ = new_event();
};

}  // namespace

std::unique_ptr<Ranks> stream_ranks(Backend &backend, Workspace &workspace,
                                    std::unique_ptr<StreamCommunicator> communicator) {
  return std::make_unique<StreamRanks>(backend, workspace, std::move(communicator));
}

}  // namespace mvr::cuda
