// The one place where the library starts OpenMP threads.
#pragma once

#include <mvreduce/detail/abi/tuning.hpp>
#include <runtime/floating_point.hpp>

#include <pthread.h>

#include <cstdint>

namespace mvr::cpu {

// The handler is registered when the library is loaded, since the program's own parallel regions
// fill the same pool of threads as ours.
inline bool is_forked_child = false;
inline const int fork_handler = pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });

template <class Body>
void share_among_threads(std::int64_t tasks, const Body &body) {
#pragma omp parallel
  {
    const detail::DefaultFloatingPoint environment;
#pragma omp for schedule(static) nowait
    for (std::int64_t i = 0; i < tasks; ++i) body(i);
  }
}

// Calls body(i) for each task: on OpenMP threads, if they have enough `bytes` to repay waking them.
template <class Body>
void for_each_task(std::int64_t tasks, double bytes, const Body &body) {
  namespace tuned = detail::tuning::cpu;
  if (bytes < (is_forked_child ? tuned::least_forked_bytes : tuned::least_threaded_bytes) ||
      tasks == 1) {  // even a team of one costs an allocation
    const detail::DefaultFloatingPoint environment;
    for (std::int64_t i = 0; i < tasks; ++i) body(i);
  } else if (is_forked_child) {  // NOLINT(bugprone-branch-clone): the pragma is the difference
    // GCC's OpenMP would wait for ever for its pool, whose threads fork did not copy. A nested
    // region does not use the pool, but starts threads of its own.
#pragma omp parallel num_threads(1)
    share_among_threads(tasks, body);
  } else {
    share_among_threads(tasks, body);
  }
}

}  // namespace mvr::cpu
