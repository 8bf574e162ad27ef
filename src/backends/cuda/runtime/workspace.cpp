#include <backends/cuda/runtime/workspace.hpp>

namespace mvr::cuda {

Workspace::Workspace(cudaStream_t stream) : device(stream) {
  const auto clear = [&](void *memory, std::size_t bytes) {
    check(cudaMemsetAsync(memory, 0, bytes, stream), "clearing scratch memory");
  };
  clear(partials.get(), partials_bytes);
  clear(counters.get(), counter_count * sizeof(unsigned));
  clear(scan_scratch.get(), sizeof(ScanScratch));
  device.load(HostTable::any_kernel());  // which fails now if the build has no code for the card
  device.synchronize();  // a graph of this context's calls may be launched on any stream
}

void Workspace::check_can_wait_for(const char *result) const {
  device.refuse_capture(" is in host memory, and the call cannot wait for it", result);
}

}  // namespace mvr::cuda
