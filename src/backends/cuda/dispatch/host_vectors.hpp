// Reduces vectors that lie in host memory, a chunk at a time. While one chunk is copied and
// reduced, the next is gathered into pinned memory, or is copied straight from it.
#pragma once

#include <backends/cuda/runtime/workspace.hpp>

#include <bitset>
#include <cstdint>
#include <vector>

namespace mvr::cuda {

// Which of a call's vectors are on the host.
using Streamed = std::bitset<detail::max_operands>;

class HostVectors {
 public:
  explicit HostVectors(Workspace &workspace) : workspace_(workspace) {}

  // Writes the totals of each vector to host memory.
  void reduce(const detail::Functor &functor, const detail::Call &call, Streamed streamed,
              void *totals);

 private:
  // Long enough that the 20 us between copies do not count, and short enough to stay in cache.
  static constexpr std::int64_t slot_bytes = 16 << 20;

  // Some elements of some vectors.
  struct Chunk {
    std::int64_t first, length, first_vector, count;
  };

  struct Slot {
    DeviceArray<char> on_device = allocate<char>(slot_bytes);
    PinnedArray<char> pinned = allocate_pinned<char>(slot_bytes);
    Event copied = new_event();
    Chunk chunk{};
    detail::VectorArgument vectors[detail::max_operands]{};
    std::vector<const void *> lists[detail::max_operands];
  };

  static Chunk largest_chunk(const detail::Functor &functor, const detail::Call &call,
                             Streamed streamed);
  void fill(Slot &slot, const detail::Functor &functor, const detail::Call &call,
            Streamed streamed);
  void drain(const Slot &slot, const detail::Functor &functor, const detail::Call &call,
             void *totals);

  Workspace &workspace_;
  Stream copier_ = new_stream();
  Slot slots_[2];
  std::vector<std::uint64_t> later_totals_;
};

}  // namespace mvr::cuda
