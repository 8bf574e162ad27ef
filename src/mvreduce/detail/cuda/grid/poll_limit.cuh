// Bounds every wait for another block.
#pragma once

namespace mvr::cuda {

// A block only ever waits for one that is running, which mostly takes microseconds. So a wait of
// ten seconds or so means that another launch has used the same scratch memory at the same time,
// and the kernel traps instead of spinning for ever. Counting polls, and not time, leaves out the
// time for which a debugger or another process has the card.
class PollLimit {
 public:
  __device__ __forceinline__ void count_poll() {
    if (++polls_ == 1U << 24) __trap();
  }

  // For a wait for a block that may have much of its work still to do, which can take seconds on a
  // card with slow doubles. The pauses grow with the wait, and stretch the limit to minutes.
  __device__ __forceinline__ void count_poll_and_pause() {
    count_poll();
    __nanosleep(min(polls_, 1U << 14));
  }

 private:
  unsigned polls_ = 0;
};

}  // namespace mvr::cuda
