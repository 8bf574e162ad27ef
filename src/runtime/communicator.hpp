// The seam between the library and whatever joins processes: MPI, or one day NCCL.
#pragma once

#include <mvreduce/context.h>

#include <cstdint>
#include <functional>
#include <memory>

namespace mvr::detail {

class Communicator {
 public:
  // What each rank brings to a collective: words in host memory, as many on all ranks.
  struct Message {
    std::uint64_t *words;
    std::int64_t size;
    // Associative. It replaces `later` by the two together.
    std::function<void(const std::uint64_t *earlier, std::uint64_t *later)> merge;
  };

  // Waits for a collective. It is called once.
  using Wait = std::function<void()>;

  Communicator() = default;
  Communicator(const Communicator &) = delete;
  Communicator &operator=(const Communicator &) = delete;
  virtual ~Communicator() = default;

  // Merges the messages in the order of the ranks, and leaves the same words on each.
  virtual void merge(Message &message) = 0;
  // The same, without waiting. The message stays where it is until then.
  virtual Wait start_merge(Message &message) = 0;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
};

// It may throw mvr::Error, and gives null for none.
using MakeCommunicator = std::function<std::unique_ptr<Communicator>()>;

// Errors are reported as those of `function`.
MVR_API mvr_status set_communicator(const char *function, mvr_context *context,
                                    const MakeCommunicator &make) noexcept;
MVR_API mvr_status set_first_index(const char *function, mvr_context *context,
                                   std::int64_t first) noexcept;
MVR_API mvr_status set_checking(const char *function, mvr_context *context, bool on) noexcept;

}  // namespace mvr::detail
