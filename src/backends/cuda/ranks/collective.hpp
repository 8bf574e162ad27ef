// One collective on the device: this rank's message, the exchanges, and the kernels between them.
#pragma once

#include <backends/cuda/ranks/monitor.hpp>
#include <runtime/ranks/ranks.hpp>

#include <cstdint>
#include <memory>

namespace mvr::cuda {

// What a context's collectives share.
struct Network {
  Network(Workspace &workspace, std::unique_ptr<detail::StreamCommunicator> own)
      : workspace(workspace), communicator(std::move(own)), monitor(workspace, communicator) {}

  std::uint64_t *take(std::int64_t words) { return workspace.messages().take(position, words); }

  Workspace &workspace;
  std::shared_ptr<detail::StreamCommunicator> communicator;
  Monitor monitor;
  std::int64_t position = 0;  // the message memory before it is in use
  // The collectives that this rank could not join. It is part of each later signature, so that a
  // rank which is out of step never passes for one that is in step.
  std::uint64_t missed = 0;
};

// Its steps come in the order in which they are declared.
class Collective {
 public:
  // Without a functor, the message has nothing but the length.
  Collective(Network &network, const detail::Ranks::Admission &admission,
             const detail::Functor *functor);

  // Where this rank's kernels write their accumulators.
  [[nodiscard]] void *own() const { return own_ != nullptr ? own_ : message_; }
  void seal(bool has_failed);

  // Either of these. The second also gives the merged message of the ranks before this one, or null
  // on the first.
  void reduce(cudaStream_t stream);
  const std::uint64_t *scan(bool backward);

  // Tells the watchdog that the collective has ended, which the next step otherwise does.
  void report_end(cudaStream_t stream);

  // One of these, on the context's stream. Both report a failure of another rank.
  void finish(detail::Backend &backend, const detail::Delivery &delivery);
  void finish_without_results();

 private:
  void exchange(cudaStream_t stream, bool backward, const std::uint64_t **before);
  void merge(cudaStream_t stream, MessagesLaunch launch, std::uint64_t *to) const;
  void finalise(const detail::Delivery &delivery);
  void launch(cudaStream_t stream, MessagesLaunch &launch, void **operands) const;
  [[nodiscard]] const Kernel *generated_kernel() const;

  Network &network_;
  const detail::Functor *functor_;
  detail::AccumulatorInfo info_{};
  std::int64_t accumulators_ = 0;
  double length_, signature_;
  std::uint64_t *message_, *own_ = nullptr;
  bool has_failed_ = false;
  MessagesLaunch last_{};  // has the messages that are still to be merged
};

}  // namespace mvr::cuda
