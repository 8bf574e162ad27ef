// All that a CUDA context holds, and the launches that use it.
#pragma once

#include <backends/cuda/runtime/device.hpp>
#include <backends/cuda/runtime/host_results.hpp>
#include <backends/cuda/runtime/host_table.hpp>
#include <backends/cuda/runtime/queue.hpp>
#include <backends/cuda/runtime/scratch.hpp>

#include <memory>
#include <optional>

namespace mvr::cuda {

class Workspace {
 public:
  explicit Workspace(cudaStream_t stream);

  // Brackets each use of the workspace. It refuses if the CUDA context has gone, and otherwise
  // makes that current until the end of the scope. An inner scope does nothing.
  class Scope {
   public:
    explicit Scope(Workspace &workspace);
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope();

   private:
    Workspace &workspace_;
    std::optional<CurrentContext> current_;
    std::optional<RelaxedCaptureMode> relaxed_;
  };

  [[nodiscard]] bool is_lost() const { return own_scratch_->is_lost(); }

  // Whether `pointer` is in the device's memory, or in managed memory.
  bool holds(const char *name, const void *pointer);
  // For a call that has this result in host memory.
  void check_can_wait_for(const char *result) const;

  // These are the graph's, if the stream is being captured.
  [[nodiscard]] ScratchLayout *scratch() { return current_scratch().on_device(); }
  [[nodiscard]] SpareMemory spare(std::int64_t wanted) { return current_scratch().spare(wanted); }
  [[nodiscard]] MessageMemory &messages() { return current_scratch().messages(); }
  [[nodiscard]] RetirementTree tree(std::int64_t blocks, std::int64_t fan_in);
  void launch(const LoadedKernel &kernel, dim3 grid, unsigned threads, void **parameters,
              unsigned shared_bytes = 0) const {
    launch_on(queue.stream(), kernel, grid, threads, parameters, shared_bytes);
  }
  static void launch_on(cudaStream_t stream, const LoadedKernel &kernel, dim3 grid,
                        unsigned threads, void **parameters, unsigned shared_bytes = 0);
  // Allocates now what direct calls and the graphs so far would at their first collective.
  void reserve_messages();

  Device device;
  Queue queue;
  HostTable table{*this};
  HostResults results;
  bool may_be_stuck = false;  // a communicator has failed, and may have left a kernel waiting

 private:
  const Scratch &current_scratch();

  std::shared_ptr<Scratch> own_scratch_ = Scratch::make();
  GraphScratch graph_scratch_;
  bool is_in_scope_ = false;
};

}  // namespace mvr::cuda
