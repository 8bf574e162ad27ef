// Inside the library errors are exceptions. At the C interface they become a status and a message.
#pragma once

#include <mvreduce/context.hpp>
#include <mvreduce/detail/abi/descriptor.hpp>
#include <runtime/platform.hpp>

#include <string>

namespace mvr::detail {

[[noreturn]] void refuse(const std::string &why);

// How a message names pointer i of a vector argument.
std::string name_of(const char *name, const VectorArgument &x, std::int64_t i);

// Call only inside a catch block.
mvr_status status_of_exception(const char *function) noexcept;

// The body of each entry point.
template <class Body>
mvr_status guarded(const char *function, const Body &body) noexcept {
  mvr_status status = MVR_SUCCESS;
  push_range(function);
  try {
    body();
  } catch (...) {
    status = status_of_exception(function);
  }
  pop_range();
  return status;
}

}  // namespace mvr::detail
