// The seams between the library and what joins processes: MPI on the host, or NCCL on a stream.
#pragma once

#include <mvreduce/context.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace mvr::detail {

class RankGroup {
 public:
  RankGroup() = default;
  RankGroup(const RankGroup &) = delete;
  RankGroup &operator=(const RankGroup &) = delete;
  virtual ~RankGroup() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
};

// Merges messages in host memory.
class Communicator : public RankGroup {
 public:
  // What each rank brings to a collective: as many words on all ranks.
  struct Message {
    std::uint64_t *words;
    std::int64_t size;
    // Associative. It replaces `later` by the two together.
    std::function<void(const std::uint64_t *earlier, std::uint64_t *later)> merge;
  };

  // Waits for a collective. It is called once.
  using Wait = std::function<void()>;

  // Merges the messages in the order of the ranks, and leaves the same words on each.
  virtual void merge(Message &message) = 0;
  // The same, without waiting. The message stays where it is until then.
  virtual Wait start_merge(Message &message) = 0;
  // Leaves on each rank the merged messages of the ranks before it, and anything on the first.
  // `backward` counts the ranks from the last.
  virtual void merge_earlier(Message &message, bool backward) = 0;
};

// Moves words between devices. Its operations are queued on a cudaStream_t, and may be captured.
class StreamCommunicator : public RankGroup {
 public:
  struct Receipt {
    int from;
    std::uint64_t *words;
  };

  // The ordinal of this rank's device.
  [[nodiscard]] virtual int device() const = 0;

  // Replaces the values by their sums over the ranks, with the same bits on each.
  virtual void add(double *values, std::int64_t count, void *stream) = 0;
  // Sends one message to several ranks, and receives others of its size, all at once.
  virtual void exchange(const std::uint64_t *message, std::int64_t words,
                        const std::vector<int> &to, const std::vector<Receipt> &from,
                        void *stream) = 0;

  // A watchdog calls these two on its own thread. The first gives an error that has come up in the
  // background, or nothing. The second ends the operations that are under way, if it can.
  [[nodiscard]] virtual std::string error() = 0;
  virtual void stop() = 0;
};

// These may throw mvr::Error, and give null for none.
using MakeCommunicator = std::function<std::unique_ptr<Communicator>()>;
using MakeStreamCommunicator = std::function<std::unique_ptr<StreamCommunicator>()>;

// Errors are reported as those of `function`.
MVR_API mvr_status set_communicator(const char *function, mvr_context *context,
                                    const MakeCommunicator &make) noexcept;
MVR_API mvr_status set_stream_communicator(const char *function, mvr_context *context,
                                           const MakeStreamCommunicator &make) noexcept;
MVR_API mvr_status set_first_index(const char *function, mvr_context *context,
                                   std::int64_t first) noexcept;
MVR_API mvr_status set_checking(const char *function, mvr_context *context, bool on) noexcept;
MVR_API mvr_status set_timeout(const char *function, mvr_context *context, double seconds) noexcept;

}  // namespace mvr::detail
