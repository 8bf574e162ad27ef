#pragma once

#include <cstdint>

namespace mvr::cpu {

// Calls body(i) for each task: on OpenMP threads, if they have enough `bytes` to repay waking them.
template <class Body>
void for_each_task(std::int64_t tasks, double bytes, const Body &body) {
  constexpr double least_threaded_bytes = 128 << 10;
  if (bytes < least_threaded_bytes || tasks == 1) {  // even a team of one costs an allocation
    for (std::int64_t i = 0; i < tasks; ++i) body(i);
    return;
  }
#pragma omp parallel for schedule(static)
  for (std::int64_t i = 0; i < tasks; ++i) body(i);
}

}  // namespace mvr::cpu
