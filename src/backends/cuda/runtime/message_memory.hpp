// The device memory in which messages between ranks lie. It can grow, but nothing in it moves or is
// freed, since a graph may point to it.
#pragma once

#include <backends/cuda/runtime/limits.hpp>
#include <backends/cuda/runtime/resources.hpp>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

namespace mvr::cuda {

class MessageMemory {
 public:
  void reserve() {
    if (blocks_.empty()) grow(first_message_words);
  }

  // The first room for so many words at or after `position`, which is moved past them.
  std::uint64_t *take(std::int64_t &position, std::int64_t words) {
    constexpr std::int64_t aligned_words = 32;
    words = detail::round_up(words, aligned_words);
    for (std::size_t i = 0;; ++i) {
      if (i == blocks_.size()) grow(std::max({words, end_, first_message_words}));
      const Block &block = blocks_[i];
      position = std::max(position, block.begin);
      if (position + words > block.end) continue;
      position += words;
      return &block.words[position - words - block.begin];
    }
  }

  // For something else that a graph's collectives write to.
  void keep_alive(const std::shared_ptr<void> &other) {
    if (others_.empty() || others_.back() != other) others_.push_back(other);
  }

 private:
  struct Block {
    DeviceArray<std::uint64_t> words;
    std::int64_t begin, end;
  };

  void grow(std::int64_t words) {
    blocks_.push_back({allocate<std::uint64_t>(words), end_, end_ + words});
    end_ += words;
  }

  std::vector<Block> blocks_;
  std::int64_t end_ = 0;
  std::vector<std::shared_ptr<void>> others_;
};

}  // namespace mvr::cuda
