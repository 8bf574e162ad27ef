// Remembers the vectors of lists that were found to be on the device. A solver passes the same
// lists again and again, and the driver takes 100 ns to say where a pointer lies.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace mvr::cuda {

// A hash table with open addressing, which is at most half full.
class KnownPointers {
 public:
  [[nodiscard]] bool has(const void *pointer) const { return slots_[slot_of(pointer)] != nullptr; }

  // The pointer is not yet known. Once the table has its largest size, it starts afresh when full.
  void add(const void *pointer) {
    if (2 * ++count_ > slots_.size()) {
      const bool grows = bits_ < most_bits;
      bits_ += grows ? 1 : 0;
      const auto old = std::exchange(slots_, std::vector<const void *>(std::size_t{1} << bits_));
      for (std::size_t i = 0; grows && i < old.size(); ++i) {
        if (old[i] != nullptr) slots_[slot_of(old[i])] = old[i];
      }
      if (!grows) count_ = 1;
    }
    slots_[slot_of(pointer)] = pointer;
  }

 private:
  static constexpr int most_bits = 18;

  // Where the pointer is, or would be put. Fibonacci hashing spreads evenly spaced addresses
  // evenly.
  [[nodiscard]] std::size_t slot_of(const void *pointer) const {
    std::size_t slot =
        (reinterpret_cast<std::uintptr_t>(pointer) >> 8) * 0x9e3779b97f4a7c15 >> (64 - bits_);
    while (slots_[slot] != nullptr && slots_[slot] != pointer)
      slot = (slot + 1) & (slots_.size() - 1);
    return slot;
  }

  int bits_ = 10;
  std::size_t count_ = 0;
  std::vector<const void *> slots_ = std::vector<const void *>(std::size_t{1} << bits_);
};

}  // namespace mvr::cuda
