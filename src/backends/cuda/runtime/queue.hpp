// The stream on which a context queues its calls. It keeps them in order when the context moves to
// another stream, and when "the same" stream becomes another because a new thread makes the call.
#pragma once

#include <backends/cuda/runtime/resources.hpp>

#include <cstdint>

namespace mvr::cuda {

struct Capture {
  enum State {
    none,
    active,
    // The legacy default stream, while a stream that synchronises with it is being captured. Any
    // use of it would end that capture.
    blocked,
  } state = none;
  unsigned long long id = 0;
  cudaGraph_t graph = nullptr;
};

Capture capture_of(cudaStream_t stream);

// Waits for a stream on which other ranks may leave a collective unfinished.
class StreamWatch {
 public:
  virtual ~StreamWatch() = default;
  // Throws if the stream is stuck, or if a collective on it has failed since the last wait.
  virtual void wait_for(cudaStream_t stream) = 0;
};

class Queue {
 public:
  explicit Queue(cudaStream_t stream);

  // Comes first in every call. It notes whether the stream is being captured, and if it is not,
  // puts it behind the calls that were left on other streams.
  void start_call();
  void move_to(cudaStream_t next);
  void synchronize();
  // Whether calls were left on a stream that nothing can follow until a capture has ended.
  [[nodiscard]] bool has_stranded_calls() const { return left_unrecorded_; }

  // Refuses to go on if the stream is being captured. The message ends with `name` and `why`.
  void refuse_capture(const char *why, const char *name = "") const;

  // For queueing work. It refuses a stream that is blocked.
  [[nodiscard]] cudaStream_t stream() const;
  [[nodiscard]] const Capture &capture() const { return capture_; }

  StreamWatch *watch = nullptr;  // what synchronize() goes through, if there is one

 private:
  void follow(const Event &event) const;

  cudaStream_t stream_;
  Capture capture_;
  std::uint64_t thread_ = 0;  // that made the last call on cudaStreamPerThread
  bool is_busy_ = false;      // calls outside a capture may not have ended

  // Calls that were left behind on another stream. Where possible, `left_` is recorded after them.
  // It is not on another thread's default stream, or on one whose capture has begun since.
  bool left_recorded_ = false, left_unrecorded_ = false;
  Event left_ = new_event();
  Event within_capture_ = new_event();
};

}  // namespace mvr::cuda
