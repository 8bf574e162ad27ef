// What the device tells the host about a communicator's collectives, and the watchdog that reads
// it.
#pragma once

#include <backends/cuda/runtime/workspace.hpp>
#include <runtime/ranks/watchdog.hpp>

#include <memory>

namespace mvr::cuda {

// While it lives, the workspace's waits go through it.
class Monitor final : public StreamWatch {
 public:
  Monitor(Workspace &workspace, const std::shared_ptr<detail::StreamCommunicator> &communicator);
  Monitor(const Monitor &) = delete;
  Monitor &operator=(const Monitor &) = delete;
  ~Monitor() override;

  void wait_for(cudaStream_t stream) override;

  // Runs an operation of the communicator. If that throws, the communicator is given up.
  template <class Operation>
  void watch(const Operation &operation) {
    try {
      const detail::Watchdog::Waiting waiting(watchdog);
      operation();
    } catch (const std::exception &error) {
      watchdog.give_up(error.what());
    }
    watchdog.require_sound();
  }

  // Where kernels report. A graph that is being captured becomes an owner of that memory.
  [[nodiscard]] ProgressCounter begun() const;
  [[nodiscard]] ProgressCounter ended() const;
  [[nodiscard]] RanksFailure *failure() const;

 private:
  struct Page;
  struct Reports;

  Workspace &workspace_;
  std::shared_ptr<Reports> reports_;
  DeviceArray<char> fence_ = allocate<char>(1);  // freeing it waits for the device

 public:
  detail::Watchdog watchdog;
};

}  // namespace mvr::cuda
