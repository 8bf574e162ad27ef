// The runs that mvr_over_runs has set for the next call.
#pragma once

#include <mvreduce/detail/abi/descriptor.hpp>

#include <optional>

namespace mvr::detail {

// Uses them up, whatever becomes of the call.
std::optional<Selection> take_runs(mvr_context *context);
// For a call that can have none.
[[noreturn]] void refuse_any_runs();

// Refuses runs that do not fit the functor, or `fields` fields of `n` sites.
void check_runs(const Selection &runs, const Functor &functor, std::int64_t n, std::int64_t fields);

}  // namespace mvr::detail
