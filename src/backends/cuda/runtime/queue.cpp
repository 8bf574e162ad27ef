#include <backends/cuda/runtime/queue.hpp>
#include <runtime/errors.hpp>

#include <atomic>
#include <string>
#include <utility>

namespace mvr::cuda {
namespace {

// Null means what it does in the code that is compiled with this file, as it is under --standalone.
// The driver and the runtime agree only on the explicit handles.
cudaStream_t explicit_handle(cudaStream_t stream) {
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  return stream != nullptr ? stream : cudaStreamPerThread;
#else
  return stream != nullptr ? stream : cudaStreamLegacy;
#endif
}

// Unlike a std::thread::id, this is never given to a later thread.
std::uint64_t thread_number() {
  static std::atomic<std::uint64_t> threads{0};
  thread_local const std::uint64_t number = ++threads;
  return number;
}

}  // namespace

Capture capture_of(cudaStream_t stream) {
  CUstreamCaptureStatus quick{};
  const CUresult error = driver().is_capturing(stream, &quick);
  if (error == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) return {Capture::blocked};
  check(error, "examining the stream");
  if (quick == CU_STREAM_CAPTURE_STATUS_NONE) return {};
  Capture capture{Capture::active};
  cudaStreamCaptureStatus status{};
  check(cudaStreamGetCaptureInfo(stream, &status, &capture.id, &capture.graph),
        "examining the stream");
  return capture;
}

Queue::Queue(cudaStream_t stream)
    : stream_(explicit_handle(stream)), capture_(capture_of(stream_)) {}

void Queue::start_call() {
  if (stream_ == cudaStreamPerThread &&
      std::exchange(thread_, thread_number()) != thread_number()) {
    left_unrecorded_ |= is_busy_;
  }
  capture_ = capture_of(stream_);
  if (capture_.state != Capture::none) return;
  is_busy_ = true;
  if (std::exchange(left_recorded_, false)) follow(left_);
  // The legacy default stream follows all blocking streams, each thread's default one among them.
  if (left_unrecorded_ && capture_of(cudaStreamLegacy).state == Capture::none) {
    check(cudaEventRecord(left_.get(), cudaStreamLegacy), "following the earlier calls");
    follow(left_);
    left_unrecorded_ = false;
  }
}

void Queue::move_to(cudaStream_t next) {
  next = explicit_handle(next);
  if (next == stream_) return;
  const Capture ahead = capture_of(next);
  const bool stays_in_capture = capture_.state == Capture::active &&
                                ahead.state == Capture::active && ahead.id == capture_.id;
  if (capture_.state == Capture::none) {
    check(cudaEventRecord(left_.get(), stream_), "leaving the old stream");
    left_recorded_ = true;
  } else {
    left_unrecorded_ |= is_busy_;
    if (stays_in_capture) {
      check(cudaEventRecord(within_capture_.get(), stream_), "leaving the old stream");
    }
  }
  is_busy_ = false;
  stream_ = next;
  if (stays_in_capture) follow(within_capture_);
  start_call();
}

void Queue::synchronize() {
  refuse_capture("it cannot be waited for");
  if (watch != nullptr) {
    watch->wait_for(stream());
  } else {
    check(cudaStreamSynchronize(stream()), "waiting for the stream");
  }
  is_busy_ = false;
}

void Queue::refuse_capture(const char *why, const char *name) const {
  if (capture_.state != Capture::active) return;
  detail::refuse(std::string("stream is being captured: ") + name + why);
}

cudaStream_t Queue::stream() const {
  if (capture_.state == Capture::blocked) {
    detail::refuse(
        "stream is the default stream, which cannot be used while a stream that "
        "synchronises with it is being captured");
  }
  return stream_;
}

void Queue::follow(const Event &event) const {
  check(cudaStreamWaitEvent(stream_, event.get()), "following the earlier calls");
}

}  // namespace mvr::cuda
