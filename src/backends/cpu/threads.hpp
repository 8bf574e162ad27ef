// The one place where the library starts OpenMP threads.
#pragma once

#include <mvreduce/detail/abi/tuning.hpp>

#include <cstdint>

namespace mvr::cpu {

// Calls body(i) for each task: on OpenMP threads, if they have enough `bytes` to repay waking them.
template <class Body>
void for_each_task(std::int64_t tasks, double bytes, const Body &body) {
  if (bytes < detail::tuning::cpu::least_threaded_bytes ||
      tasks == 1) {  // even a team of one costs an allocation
    for (std::int64_t i = 0; i < tasks; ++i) body(i);
    return;
  }
#pragma omp parallel for schedule(static)
  for (std::int64_t i = 0; i < tasks; ++i) body(i);
}

}  // namespace mvr::cpu
