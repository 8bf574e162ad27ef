#include <backends/cuda/runtime/scratch.hpp>
#include <runtime/errors.hpp>

#include <algorithm>
#include <atomic>

namespace mvr::cuda {
namespace {

// A stack that needs no lock, so that a child of fork() cannot find one held.
struct SetAside {
  Scratch *scratch;
  SetAside *next;
};
std::atomic<SetAside *> set_aside{nullptr};

}  // namespace

Scratch::Scratch() {
  check(driver().get_context(&context_), "starting CUDA");
  const Stream own = new_stream();  // the caller's may be captured, or may not be usable
  check(cudaMemsetAsync(memory_.get(), 0, sizeof(ScratchLayout), own.get()),
        "clearing scratch memory");
  check(cudaStreamSynchronize(own.get()), "clearing scratch memory");
}

Scratch::~Scratch() {
  if (is_lost()) {  // its address may be someone else's by now
    [[maybe_unused]] const void *gone[] = {memory_.release(), spare_.release(),
                                           messages_.release()};
    return;
  }
  const CurrentContext current(context_);
  const RelaxedCaptureMode relaxed;
  memory_.reset();
  spare_.reset();
  messages_.reset();
}

SpareMemory Scratch::spare(std::int64_t wanted) const {
  const SpareMemory small{reinterpret_cast<char *>(on_device()->carried),
                          sizeof(ScratchLayout::carried)};
  if (wanted <= small.bytes) return small;
  try {
    if (!spare_) spare_ = allocate<char>(spare_bytes);
    return {spare_.get(), spare_bytes};
  } catch (const Error &error) {
    if (error.status() != MVR_OUT_OF_MEMORY) throw;
    return small;
  }
}

std::shared_ptr<Scratch> Scratch::make() {
  auto entry = std::make_unique<SetAside>();
  entry->scratch = new Scratch;
  SetAside *const own = entry.release();
  return {own->scratch, [own](Scratch * /*scratch*/) {
            own->next = set_aside.load();
            while (!set_aside.compare_exchange_weak(own->next, own)) {
            }
          }};
}

void Scratch::free_set_aside() noexcept {
  for (SetAside *next = set_aside.exchange(nullptr); next != nullptr;) {
    const std::unique_ptr<SetAside> entry(next);
    delete entry->scratch;
    next = entry->next;
  }
}

const Scratch &GraphScratch::of(const Capture &capture) {
  if (latest_ != nullptr && capture.id == latest_capture_) return *latest_;
  using Owner = std::shared_ptr<Scratch>;
  auto owner = std::make_unique<Owner>(least_used());
  const Scratch *scratch = owner->get();
  cudaUserObject_t object = nullptr;
  const char *doing = "giving the graph its scratch memory";
  check(cudaUserObjectCreate(
            &object, owner.get(), [](void *own) { delete static_cast<Owner *>(own); }, 1,
            cudaUserObjectNoDestructorSync),
        doing);
  [[maybe_unused]] const Owner *of_the_object = owner.release();
  const cudaError_t error = cudaGraphRetainUserObject(capture.graph, object);
  cudaUserObjectRelease(object);
  check(error, doing);
  latest_capture_ = capture.id;
  latest_ = scratch;
  return *latest_;
}

const std::shared_ptr<Scratch> &GraphScratch::least_used() {
  const auto &least = *std::min_element(all_.begin(), all_.end(), [](const auto &a, const auto &b) {
    return a.use_count() < b.use_count();
  });
  if (least.use_count() == 1 || all_.size() == most) return least;
  try {
    return all_.emplace_back(Scratch::make());
  } catch (const Error &error) {  // a full card is no reason to fail a capture
    if (error.status() != MVR_OUT_OF_MEMORY) throw;
    return least;
  }
}

}  // namespace mvr::cuda
