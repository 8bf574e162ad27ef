// The path of a functor's call, and of a scan, on a context that has a communicator.
#pragma once

#include <runtime/context.hpp>

namespace mvr::detail {

// `window` has its count.
void run_across(const char *function, const mvr_context &context, const Functor &functor,
                const Call &call, const std::optional<Window> &window);
// The call has been checked, unless the ranks are to refuse it. Its rows have been turned round if
// it is backward.
void scan_across(const char *function, const mvr_context &context, const Scan &scan,
                 const ScanCall &call);

}  // namespace mvr::detail
