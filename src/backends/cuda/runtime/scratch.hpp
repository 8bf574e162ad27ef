// The device memory that kernels work in, and how long it lives.
#pragma once

#include <backends/cuda/runtime/limits.hpp>
#include <backends/cuda/runtime/message_memory.hpp>
#include <backends/cuda/runtime/queue.hpp>

#include <cstdint>
#include <memory>
#include <vector>

namespace mvr::cuda {

// As it lies on the device, where it starts as zeros. Only one launch at a time may use it.
struct ScratchLayout {
  std::uint64_t partials[partials_bytes / 8];
  unsigned counters[counter_count];
  alignas(16) std::uint64_t uploaded[upload_words];
  std::uint64_t carried[carried_capacity];
  ScanScratch scan;
};

struct SpareMemory {
  char *data;
  std::int64_t bytes;
};

class Scratch {
 public:
  // The last owner only sets the memory aside, since it may be a graph, which lets go on a thread
  // that must not call CUDA. free_set_aside() does the rest.
  static std::shared_ptr<Scratch> make();
  static void free_set_aside() noexcept;

  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch();

  // Whether its CUDA context has gone: by cudaDeviceReset, by cuCtxDestroy, or in a forked child.
  [[nodiscard]] bool is_lost() const { return allocation_of(memory_.get()) != allocation_; }
  [[nodiscard]] ScratchLayout *on_device() const { return memory_.get(); }
  // Memory that a call may leave as it likes. More than `carried` holds is allocated at the first
  // call that wants it. If the card has no room for that, the call gets less than it wants.
  [[nodiscard]] SpareMemory spare(std::int64_t wanted) const;
  [[nodiscard]] MessageMemory &messages() const { return *messages_; }

 private:
  Scratch();

  DeviceArray<ScratchLayout> memory_ = allocate<ScratchLayout>(1);
  unsigned long long allocation_ = allocation_of(memory_.get());
  mutable DeviceArray<char> spare_;
  std::unique_ptr<MessageMemory> messages_ = std::make_unique<MessageMemory>();
  CUcontext context_ = nullptr;
};

// Gives each captured graph scratch memory of its own, and makes the graph an owner of it. Graphs
// can then run beside each other and beside direct calls, and after their mvr_context is destroyed.
class GraphScratch {
 public:
  [[nodiscard]] const Scratch &of(const Capture &capture);
  [[nodiscard]] const std::vector<std::shared_ptr<Scratch>> &all() const { return all_; }

 private:
  // Beyond this many live graphs, they share.
  static constexpr std::size_t most = 16;

  const std::shared_ptr<Scratch> &least_used();

  std::vector<std::shared_ptr<Scratch>> all_{Scratch::make()};  // so the first allocates nothing
  unsigned long long latest_capture_ = 0;
  const Scratch *latest_ = nullptr;
};

}  // namespace mvr::cuda
