#include <python/arrays/array.hpp>
#include <python/contexts.hpp>
#include <python/gpu.hpp>

#include <algorithm>
#include <exception>
#include <utility>

namespace mvr::python {
namespace {

// Each context on a GPU holds 22 MB there. PyTorch hands out 32 streams in turn.
constexpr std::size_t most_slots = 40;

thread_local std::exception_ptr raised_in_call_back;

}  // namespace

Contexts::Slot::~Slot() {
  const nb::gil_scoped_release unlocked;  // it waits for the device
  mvr_destroy(context);
}

Contexts &Contexts::local() {
  static auto &all = *new Contexts;  // CUDA may be gone by the time that statics are destroyed
  return all;
}

std::shared_ptr<Contexts::Slot> Contexts::slot_for(int device, void *stream) {
  const bool may_share = device != host || join != nullptr;
  const auto found = std::find_if(slots_.begin(), slots_.end(), [&](const auto &slot) {
    return slot->device == device && slot->stream == stream && (may_share || slot.use_count() == 1);
  });
  if (found != slots_.end()) {
    std::rotate(slots_.begin(), found, found + 1);
    return slots_.front();
  }
  const auto made = *slots_.insert(slots_.begin(), std::make_shared<Slot>(device, stream));
  if (slots_.size() > most_slots) {
    // Its destructor lets other threads run, so the list must be whole by then.
    const std::shared_ptr<Slot> oldest = std::move(slots_.back());
    slots_.pop_back();
  }
  return made;
}

mvr_context *Contexts::open(Slot &slot) const {
  if (slot.context != nullptr) return slot.context;
  if (slot.device != host) return slot.context = create_on_gpu(slot.device, slot.stream, join);
  mvr_context *made = nullptr;
  detail::check(mvr_create_cpu(&made));
  OwnedContext context(made, mvr_destroy);
  if (join) join(made);
  return slot.context = context.release();
}

void call_back(const std::function<void()> &python) {
  const nb::gil_scoped_acquire locked;
  try {
    python();
  } catch (const nb::python_error &) {
    raised_in_call_back = std::current_exception();
    throw Error(MVR_RUNTIME_ERROR, "Python raised an exception");
  }
}

void check_status(mvr_status status) {
  if (status == MVR_SUCCESS) return;
  if (raised_in_call_back) std::rethrow_exception(std::exchange(raised_in_call_back, nullptr));
  throw Error(status, mvr_last_error());
}

}  // namespace mvr::python
