// Remembers the vectors of lists that were found to be on the device. A solver passes the same
// lists again and again, and the driver takes 100 ns to say where a pointer lies.
#pragma once

#include <cstdint>
#include <vector>

namespace mvr::cuda {

class KnownPointers {
 public:
  [[nodiscard]] bool has(const void *pointer) const { return slots_[slot_of(pointer)] == pointer; }
  // This may displace another, which is then merely looked up again.
  void add(const void *pointer) { slots_[slot_of(pointer)] = pointer; }

 private:
  static constexpr int bits = 15;

  // Fibonacci hashing, which spreads evenly spaced addresses evenly.
  static std::uint64_t slot_of(const void *pointer) {
    return (reinterpret_cast<std::uintptr_t>(pointer) >> 8) * 0x9e3779b97f4a7c15 >> (64 - bits);
  }

  std::vector<const void *> slots_ = std::vector<const void *>(1 << bits);
};

}  // namespace mvr::cuda
