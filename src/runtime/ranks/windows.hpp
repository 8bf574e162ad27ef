// The window of a global batch that mvr_in_window has set for the next call.
#pragma once

#include <mvreduce/detail/abi/descriptor.hpp>
#include <mvreduce/detail/abi/window.hpp>
#include <runtime/backend.hpp>

#include <optional>

namespace mvr::detail {

// Uses it up, whatever becomes of the call. Only `first` and `total` are set.
std::optional<Window> take_window(mvr_context *context);
// For a call that can have none.
[[noreturn]] void refuse_any_window();

// Refuses a window, whose count is set by now, that does not fit in its batch.
void check_window(const mvr_context &context, const Window &window);
// Refuses sets of weights that would not start afresh with each field's slices.
void check_sets(const Weights &weights, const Window &window);
Weights in_window(Weights weights, const Window &window);

// Runs this rank's part of a call whose coefficients are those of the global batch.
void run_in_window(Backend &backend, const Functor &functor, const Call &call,
                   const Window &window);

}  // namespace mvr::detail
