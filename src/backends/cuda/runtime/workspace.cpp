#include <backends/cuda/runtime/workspace.hpp>
#include <runtime/errors.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>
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
  if (!is_capturing()) device.check_stream(stream);  // asking would end a capture
  // A build that has no code for the card fails here. A kernel with a source is compiled for the
  // card at its first use.
  if (const KernelCode any = HostTable::any_kernel(); any.source == nullptr) device.load(any);
}

// Freeing the scratch memory comes first, since that waits for the kernels.
Workspace::~Workspace() {
  own_scratch_.reset();
  graph_scratch_ = {};
  Scratch::free_set_aside();
}

Workspace::Scope::Scope(Workspace &workspace, std::optional<cudaStream_t> next)
    : workspace_(workspace) {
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
  if (next) {
    if (capture_of(*next).state == Capture::none) workspace.device.check_stream(*next);
    workspace.queue.move_to(*next);
  } else {
    workspace.report_fault();
    workspace.start_call();
  }
  workspace.is_in_scope_ = true;
}

Workspace::Scope::~Scope() {
  if (!relaxed_) return;
  try {
    workspace_.end_call();
  } catch (const std::exception &) {  // NOLINT(bugprone-empty-catch)
    // Only a stream or a capture that has failed gets here, and its next use says so.
  }
  workspace_.is_in_scope_ = workspace_.has_lock_ = false;
  workspace_.scratch_ = nullptr;
  workspace_.lane_ = nullptr;
}

void Workspace::start_call() {
  if (queue.start_call() || own_scratch_->is_unused()) return;
  // The scratch memory stays with the destroyed stream, whose kernels may still be using it.
  own_scratch_ = Scratch::make();
  Scratch::limit_set_aside();
}

void Workspace::end_call() {
  if (has_lock_) lock_lane(false);
  if (lane_ != nullptr && is_capturing()) lane_->last_nodes = last_captured_nodes(queue.stream());
  queue.end_call();
}

bool Workspace::holds(const char *name, const void *pointer) {
  const Memory::Kind kind = device.kind_of(name, pointer);
  if (kind != Memory::pageable) return kind != Memory::pinned;
  // What cudaMallocAsync gives inside a capture has no memory behind it until the graph runs, and
  // CUDA takes it for the host's.
  const Scope scope(*this);
  return is_capturing() && !host_can_read(pointer);
}

void Workspace::check_can_wait_for(const char *result) const {
  queue.refuse_capture(" is in host memory, and the call cannot wait for it", result);
}

Scratch &Workspace::scratch() {
  if (!is_capturing()) return *own_scratch_;
  if (scratch_ == nullptr) scratch_ = &graph_scratch_.of(queue.capture());
  return *scratch_;
}

Lane &Workspace::lane() {
  if (lane_ != nullptr) return *lane_;
  Scratch &owner = scratch();
  if (is_capturing()) return *(lane_ = &owner.lane_before(queue.stream()));
  return *(lane_ = owner.lanes.empty() ? &owner.lanes.emplace_back() : &owner.lanes.front());
}

template <class QueueOn>
void Workspace::beside_capture(const QueueOn &queue_on) {
  if (!side_stream_) side_stream_ = new_stream();
  check(queue_on(side_stream_.get()), "preparing the graph's scratch memory");
  check(cudaStreamSynchronize(side_stream_.get()), "preparing the graph's scratch memory");
}

// A region at least doubles, so all that it has outgrown is less than it is itself.
std::uint64_t *Workspace::at_least(Region &region, std::int64_t words) {
  if (words > region.words) region = scratch().take(std::max(words, 2 * region.words));
  return region.data;
}

std::uint64_t *Workspace::zeros(Region &region, std::int64_t words) {
  if (words <= region.words) return region.data;
  Region grown = region;
  std::uint64_t *const data = at_least(grown, words);
  const auto clear = [&](cudaStream_t on) { return cudaMemsetAsync(data, 0, 8 * grown.words, on); };
  is_capturing() ? beside_capture(clear) : check(clear(queue.stream()), "clearing scratch memory");
  region = grown;
  return data;
}

ScratchUsers *Workspace::users() {
  if (!is_capturing()) return nullptr;
  return reinterpret_cast<ScratchUsers *>(zeros(lane().users, sizeof(ScratchUsers) / 8));
}

ZeroedMemory Workspace::zeroed(std::int64_t bytes, std::int64_t counters) {
  return {zeros(lane().partials, detail::ceil_div(bytes, 8)),
          reinterpret_cast<unsigned *>(zeros(lane().counters, detail::ceil_div(counters, 2))),
          users()};
}

RetirementTree Workspace::tree(const Split &split) {
  const auto blocks = static_cast<unsigned>(split.blocks),
             fan_in = static_cast<unsigned>(split.fan_in);
  const std::int64_t bytes = RetirementTree::slots_for(blocks, fan_in) * split.bytes;
  const ZeroedMemory memory = blocks > 1 ? zeroed(bytes, bytes / slot_bytes(0)) : ZeroedMemory{};
  return {memory.partials, memory.counters, blocks, fan_in, memory.users};
}

ScanScratch Workspace::scan_scratch(std::int64_t words) {
  using Counters = ScanScratch::Counters;
  std::uint64_t *const entries = zeros(lane().scan_entries, words);
  return {reinterpret_cast<Counters *>(zeros(lane().scan_counters, sizeof(Counters) / 8)), entries,
          lane().scan_entries.words, users()};
}

// In a graph each request gets its own words, so two instantiations can only write the same values.
// They start as zeros, since a pass loads those of a skipped vector before it knows to skip it.
std::uint64_t *Workspace::carried(std::int64_t words) {
  Region own;
  return zeros(is_capturing() ? own : lane().carried, words);
}

Region Workspace::constant(const std::uint64_t *words, std::int64_t count) {
  const Region copy = scratch().take(count);
  beside_capture([&](cudaStream_t on) {
    return cudaMemcpyAsync(copy.data, words, 8 * count, cudaMemcpyHostToDevice, on);
  });
  return copy;
}

// The lock lasts until the end of the call, and keeps out other instantiations of the graph.
void Workspace::lock_lane(bool locks) {
  if (!is_capturing() || has_lock_ == locks) return;
  unsigned *is_locked = &users()->is_locked;
  void *parameters[] = {static_cast<void *>(&is_locked), &locks};
  launch(device.load(HostTable::lock_kernel()), 1, 1, parameters);
  has_lock_ = locks;
}

SpareMemory Workspace::spare(std::int64_t wanted) {
  if (wanted == 0) return {};
  Region &region = lane().spare;
  const auto of = [&](std::int64_t bytes) {
    // Doubling stops at the most that any call gets.
    if (bytes > 8 * region.words) {
      region = scratch().take(
          detail::ceil_div(std::clamp<std::int64_t>(16 * region.words, bytes, spare_bytes), 8));
    }
    lock_lane(true);
    return SpareMemory{reinterpret_cast<char *>(region.data), bytes};
  };
  try {
    return of(std::min(wanted, spare_bytes));
  } catch (const Error &error) {
    if (error.status() != MVR_OUT_OF_MEMORY || wanted <= min_spare_bytes) throw;
    return of(min_spare_bytes);
  }
}

MessageMemory &Workspace::messages() {
  lock_lane(true);
  return scratch().messages();
}

// A graph, or the kernels of a destroyed stream, may write to it when the context has gone.
std::uint64_t *Workspace::fault_word() {
  if (!fault_) {
    fault_ = allocate_pinned<std::uint64_t>(1);
    fault_[0] = 0;
  }
  scratch().messages().keep_alive(fault_);
  return fault_.get();
}

void Workspace::report_fault() const {
  if (!fault_ || __atomic_load_n(fault_.get(), __ATOMIC_RELAXED) == 0) return;
  const std::uint64_t word = __atomic_exchange_n(fault_.get(), 0, __ATOMIC_RELAXED);
  const std::string number = std::to_string(static_cast<std::int64_t>(word) >> 8);
  const std::string what =
      static_cast<Fault>(word & 0xff) == Fault::offsets
          ? "the offsets of segment " + number + " decrease, pass the end or cut a site"
          : "a field is gathered at site " + number + ", which is outside it";
  throw Error(MVR_RUNTIME_ERROR,
              "a kernel has found that " + what + ", so what that call wrote is wrong");
}

void Workspace::reserve_messages() {
  std::int64_t position = 0;
  own_scratch_->messages().take(position, reserved_message_words);
}

void Workspace::launch_on(cudaStream_t stream, const LoadedKernel &kernel, dim3 grid,
                          unsigned threads, void **parameters, unsigned shared_bytes) const {
  CUlaunchAttribute early{};
  early.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  early.value.programmaticStreamSerializationAllowed = 1;
  const unsigned attributes = kernel.may_start_early && queue.may_start_early(stream) ? 1 : 0;
  const CUlaunchConfig config{grid.x, grid.y,       grid.z, threads, 1,
                              1,      shared_bytes, stream, &early,  attributes};
  check(driver().launch(&config, kernel.function, parameters, nullptr), "launching the kernel");
}

}  // namespace mvr::cuda
