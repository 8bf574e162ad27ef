#pragma once

#include <cstdint>
#include <memory>

#include "machine.hpp"

namespace bench {

// The size of an array in the pool, which leaves the next as aligned as an allocation is.
inline std::int64_t padded(std::int64_t bytes) { return (bytes + 511) / 512 * 512; }

// Memory through which the calls rotate, so that no cache holds what they read.
class Pool {
 public:
  Pool(Machine &machine, std::int64_t bytes);

  // Measures the limits again, and keeps the best of each.
  void tighten_limits();

  // For copies to check against. Valid until the next call.
  char *host_memory(std::int64_t wanted);

  Machine &machine;
  std::int64_t bytes, result_bytes;
  std::shared_ptr<char> vectors, results;
  Limits limits;
  int holds_parts_of = 0;  // the size of the random numbers in it, or 0 once it has been written

 private:
  std::shared_ptr<char> host_;
  std::int64_t host_bytes_ = 0;
};

}  // namespace bench
