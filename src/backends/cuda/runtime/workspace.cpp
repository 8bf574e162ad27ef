#include <backends/cuda/runtime/workspace.hpp>
#include <runtime/errors.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace mvr::cuda {
namespace {

// The operating system reports a bad address in a write() as an error, where a load would fault.
bool host_can_read(const void *pointer) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "examining a pointer");
  }
  const bool is_readable = write(ends[1], pointer, 1) == 1;
  close(ends[0]);
  close(ends[1]);
  return is_readable;
}

}  // namespace

Workspace::Workspace(cudaStream_t stream) : queue(stream) {
  queue.refuse_capture("create the context beforehand");
  device.check_stream(stream);
  // This fails now if the build has no code for the card. A kernel with a source is compiled for
  // it.
  if (const KernelCode any = HostTable::any_kernel(); any.source == nullptr) device.load(any);
}

Workspace::Scope::Scope(Workspace &workspace) : workspace_(workspace) {
  if (workspace.is_in_scope_) return;
  if (current_context_id() != workspace.device.context_id) {
    if (workspace.is_lost()) {
      throw Error(MVR_RUNTIME_ERROR,
                  "the CUDA context has gone, by cudaDeviceReset, cuCtxDestroy or fork: destroy "
                  "this mvr_context, and create another");
    }
    current_.emplace(workspace.device.context);
  }
  relaxed_.emplace();
  workspace.queue.start_call();
  workspace.is_in_scope_ = true;
}

Workspace::Scope::~Scope() {
  if (relaxed_) workspace_.is_in_scope_ = false;
}

bool Workspace::holds(const char *name, const void *pointer) {
  const Memory::Kind kind = device.kind_of(name, pointer);
  if (kind != Memory::pageable) return kind != Memory::pinned;
  // What cudaMallocAsync gives inside a capture has no memory behind it until the graph runs, and
  // CUDA takes it for the host's.
  const Scope scope(*this);
  return queue.capture().state == Capture::active && !host_can_read(pointer);
}

void Workspace::check_can_wait_for(const char *result) const {
  queue.refuse_capture(" is in host memory, and the call cannot wait for it", result);
}

const Scratch &Workspace::current_scratch() {
  const Capture &capture = queue.capture();
  return capture.state == Capture::active ? graph_scratch_.of(capture) : *own_scratch_;
}

RetirementTree Workspace::tree(std::int64_t blocks, std::int64_t fan_in) {
  ScratchLayout *memory = scratch();
  return {memory->partials, memory->counters, static_cast<unsigned>(blocks),
          static_cast<unsigned>(fan_in)};
}

void Workspace::reserve_messages() {
  own_scratch_->messages().reserve();
  for (const std::shared_ptr<Scratch> &scratch : graph_scratch_.all())
    scratch->messages().reserve();
}

void Workspace::launch_on(cudaStream_t stream, const LoadedKernel &kernel, dim3 grid,
                          unsigned threads, void **parameters, unsigned shared_bytes) {
  CUlaunchAttribute early{};
  early.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  early.value.programmaticStreamSerializationAllowed = 1;
  const CUlaunchConfig config{
      grid.x, grid.y,       grid.z, threads, 1,
      1,      shared_bytes, stream, &early,  kernel.may_start_early ? 1U : 0U};
  check(driver().launch(&config, kernel.function, parameters, nullptr), "launching the kernel");
}

}  // namespace mvr::cuda
