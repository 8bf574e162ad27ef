#include "host_arrays.hpp"

#include <mvreduce/mvr_sums.hpp>

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace bench {

std::vector<Line> time_host_arrays(Pool &pool, std::int64_t bytes) {
  if (bytes > pool.bytes) throw std::runtime_error("--host-arrays needs a larger --pool");
  Machine &machine = pool.machine;
  const mvr::Context &context = machine.context();
  context.set_host_vectors(true);
  pool.holds_parts_of = 0;

  const std::int64_t n = bytes / 8;
  std::vector<double> pageable(n);
  for (std::int64_t i = 0; i < n; ++i) pageable[i] = random_at(i);
  const auto wanted = static_cast<double>(std::accumulate(pageable.begin(), pageable.end(), 0.0L));
  auto *pinned = reinterpret_cast<double *>(pool.host_memory(bytes));
  auto *on_device = reinterpret_cast<double *>(pool.vectors.get());
  std::copy(pageable.begin(), pageable.end(), pinned);

  const auto sum = [&](const double *x) {
    if (!(std::fabs(mvr::sum(context, mvr::Vectors{x, n})[0] - wanted) < 1e-6)) {
      throw std::runtime_error("wrong sum of a host array");
    }
  };
  const double floor_us = median_us(machine, [&] { machine.copy(on_device, pinned, bytes); });
  std::vector<Line> lines;
  for (const double *x : {pinned, pageable.data()}) {
    const double copied_us = median_us(machine, [&] {
      machine.copy(on_device, x, bytes);
      sum(on_device);
    });
    lines.push_back({"sum",
                     "d",
                     {n, 1},
                     x == pinned ? "pinned" : "pageable",
                     static_cast<double>(bytes),
                     floor_us,
                     median_us(machine, [&] { sum(x); }),
                     {{"cudaMemcpy", {copied_us, "and a sum"}}}});
  }
  context.set_host_vectors(false);
  return lines;
}

}  // namespace bench
