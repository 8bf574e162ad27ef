// Launches a functor's batched kernel, on vectors that it can reach.
#pragma once

#include <backends/cuda/dispatch/policy.hpp>
#include <backends/cuda/runtime/workspace.hpp>

namespace mvr::cuda {

void run_batch(Workspace &workspace, const detail::Functor &functor, const detail::Call &call);

// A kernel that takes a Launch, loaded and planned.
class PlannedKernel {
 public:
  PlannedKernel(Workspace &workspace, const Work &work, const Kernel &kernel);

  // The first of the parameters points to `plan.launch`.
  void launch(void **parameters) const;

 private:
  const Workspace &workspace_;
  const LoadedKernel &loaded_;

 public:
  Plan plan;
};

}  // namespace mvr::cuda
