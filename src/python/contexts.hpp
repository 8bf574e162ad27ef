// The mvr_contexts behind Python's calls, which are made as they are needed.
#pragma once

#include <mvreduce/context.hpp>
#include <python/errors.hpp>

#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace mvr::python {

// Only a thread that holds the GIL may use this.
class Contexts {
 public:
  struct Slot {
    Slot(int device, void *stream) : device(device), stream(stream) {}
    Slot(const Slot &) = delete;
    Slot &operator=(const Slot &) = delete;
    ~Slot();

    const int device;
    void *const stream;
    std::mutex mutex;                // which is taken only without the GIL
    mvr_context *context = nullptr;  // null until its first call
  };

  // Those of calls that have no communicator.
  static Contexts &local();

  // Each stream has one, so that calls on different streams do not wait for each other. Without a
  // communicator, a call on the CPU gets one that no other thread is using.
  std::shared_ptr<Slot> slot_for(int device, void *stream);
  // For a thread that holds the slot's mutex, and not the GIL.
  mvr_context *open(Slot &slot) const;
  void close() { std::exchange(slots_, {}); }

  std::function<void(mvr_context *)> join;  // gives a new context its communicator
  bool merges_on_host = false;

 private:
  std::vector<std::shared_ptr<Slot>> slots_;  // the most recently used first
};

// `communicator` is an MpiCommunicator of mvreduce/calling/ranks.py.
void join_by_mpi(Contexts &contexts, const nb::object &communicator, std::int64_t first_index);
void join_by_nccl(Contexts &contexts, std::uintptr_t communicator, std::int64_t first_index,
                  double timeout);

// Runs Python from within a call of the library. An exception ends that call, and is then raised.
void call_back(const std::function<void()> &python);
// Raises the Python exception for a status that is not success.
void check_status(mvr_status status);

}  // namespace mvr::python
