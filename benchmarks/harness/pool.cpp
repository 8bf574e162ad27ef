#include "pool.hpp"

#include <algorithm>

namespace bench {

using std::int64_t;

Pool::Pool(Machine &machine, int64_t bytes)
    : machine(machine),
      bytes(bytes),
      result_bytes(bytes / 8),
      vectors(machine.allocate(bytes)),
      results(machine.allocate(result_bytes)) {
  machine.randomise(vectors.get(), bytes, sizeof(double));
  limits = machine.limits(vectors.get(), bytes);
}

void Pool::tighten_limits() {
  const Limits again = machine.limits(vectors.get(), bytes);
  limits = {std::min(limits.launch_us, again.launch_us),
            std::max(limits.read_bytes_per_us, again.read_bytes_per_us),
            std::max(limits.copy_bytes_per_us, again.copy_bytes_per_us)};
  holds_parts_of = 0;
}

char *Pool::host_memory(int64_t wanted) {
  if (wanted > host_bytes_) {
    host_.reset();
    host_bytes_ = std::min(2 * wanted, std::max(wanted, bytes));
    host_ = machine.allocate_on_host(host_bytes_);
  }
  return host_.get();
}

}  // namespace bench
