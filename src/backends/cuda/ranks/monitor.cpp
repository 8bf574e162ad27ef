#include <backends/cuda/ranks/monitor.hpp>
#include <runtime/errors.hpp>

#include <unistd.h>

#include <utility>

namespace mvr::cuda {

using detail::Watchdog;

// Registered memory of our own, which the watchdog can still read after cudaDeviceReset.
struct alignas(1 << 16) Monitor::Page {
  detail::Progress progress;
  RanksFailure failure = RanksFailure::none;
};

struct Monitor::Reports {
  Reports() {
    const char *doing = "preparing for the communicator";
    const Stream own = new_stream();
    check(cudaMemsetAsync(counts.get(), 0, sizeof(detail::Progress), own.get()), doing);
    check(cudaStreamSynchronize(own.get()), doing);
    check(cudaHostRegister(page.get(), sizeof(Page), cudaHostRegisterMapped), doing);
    registration.reset(page.get());
    check(cudaHostGetDevicePointer(reinterpret_cast<void **>(&mapped), page.get(), 0), doing);
  }

  std::shared_ptr<Page> page = std::make_shared<Page>();
  std::unique_ptr<Page, FreedBy<cudaHostUnregister>> registration;
  Page *mapped = nullptr;
  DeviceArray<detail::Progress> counts = allocate<detail::Progress>(1);
  pid_t process = getpid();
};

Monitor::Monitor(Workspace &workspace,
                 const std::shared_ptr<detail::StreamCommunicator> &communicator)
    : workspace_(workspace),
      reports_(std::make_shared<Reports>()),
      watchdog(communicator, {reports_->page, &reports_->page->progress}) {
  workspace.queue.watch = this;
}

// The watchdog is still at work while the last collectives end.
Monitor::~Monitor() {
  if (workspace_.queue.watch == this) workspace_.queue.watch = nullptr;
  if (reports_->process != getpid()) watchdog.forget_thread();
  if (!workspace_.is_lost() && !watchdog.has_given_up()) {
    const CurrentContext current(workspace_.device.context);
    const RelaxedCaptureMode relaxed;
    fence_.reset();
    if (!watchdog.has_given_up()) {
      reports_.reset();
      return;
    }
  }
  workspace_.may_be_stuck = true;
  [[maybe_unused]] const void *abandoned[] = {fence_.release(),
                                              new (std::nothrow) auto(std::move(reports_))};
}

void Monitor::wait_for(cudaStream_t stream) {
  cudaError_t state = cudaErrorNotReady;
  {
    const Watchdog::Waiting waiting(watchdog);
    while (state == cudaErrorNotReady && !watchdog.has_given_up()) state = cudaStreamQuery(stream);
  }
  watchdog.require_sound();
  check(state, "waiting for the stream");
  const RanksFailure failure = std::exchange(reports_->page->failure, RanksFailure::none);
  if (failure == RanksFailure::none) return;
  throw Error(
      MVR_RUNTIME_ERROR,
      failure == RanksFailure::another_rank
          ? "another rank has failed in a call since the last wait, and its message says why"
          : "the ranks' calls have differed since the last wait");
}

ProgressCounter Monitor::begun() const {
  if (workspace_.queue.capture().state == Capture::active)
    workspace_.messages().keep_alive(reports_);
  return {&reports_->counts[0].begun, &reports_->mapped->progress.begun};
}

ProgressCounter Monitor::ended() const {
  return {&reports_->counts[0].ended, &reports_->mapped->progress.ended};
}

RanksFailure *Monitor::failure() const { return &reports_->mapped->failure; }

}  // namespace mvr::cuda
