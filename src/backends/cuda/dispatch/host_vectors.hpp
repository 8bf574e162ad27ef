// Reduces vectors that lie in host memory, a chunk at a time. While one chunk is copied and
// reduced, the next is gathered into pinned memory, or is copied straight from it.
#pragma once

#include <backends/cuda/runtime/workspace.hpp>

#include <bitset>
#include <cstdint>
#include <vector>

namespace mvr::cuda {

// Which of a call's vectors are on the host.
using Staged = std::bitset<detail::max_operands>;

class HostVectors {
 public:
  explicit HostVectors(Workspace &workspace) : workspace_(workspace) {}

  // Writes the accumulator of each vector to host memory.
  void reduce(const detail::Functor &functor, const detail::Call &call, Staged staged,
              void *accumulators);

 private:
  static constexpr std::int64_t chunk_bytes = tuning::transfer::chunk_bytes;

  // Some elements of some vectors.
  struct Chunk {
    std::int64_t first, length, first_vector, count;
  };

  struct Buffer {
    DeviceArray<char> on_device = allocate<char>(chunk_bytes);
    PinnedArray<char> pinned = allocate_pinned<char>(chunk_bytes);
    Event copied = new_event();
    Chunk chunk{};
    detail::VectorArgument vectors[detail::max_operands]{};
    std::vector<const void *> lists[detail::max_operands];
  };

  static Chunk largest_chunk(const detail::Functor &functor, const detail::Call &call,
                             Staged staged);
  void fill(Buffer &buffer, const detail::Functor &functor, const detail::Call &call,
            Staged staged);
  void drain(const Buffer &buffer, const detail::Functor &functor, const detail::Call &call,
             void *accumulators);

  Workspace &workspace_;
  Stream copier_ = new_stream();
  Buffer buffers_[2];
  std::vector<std::uint64_t> later_accumulators_;
};

}  // namespace mvr::cuda
