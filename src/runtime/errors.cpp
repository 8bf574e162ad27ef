#include <runtime/errors.hpp>

#include <array>
#include <cstdio>
#include <exception>
#include <new>

namespace mvr::detail {
namespace {

// Not a string, so that running out of memory can be reported too.
thread_local std::array<char, 512> last_error{};

mvr_status record(mvr_status status, const char *function, const char *why) {
  std::snprintf(last_error.data(), last_error.size(), "%s: %s", function, why);
  return status;
}

}  // namespace

void refuse(const std::string &why) { throw Error(MVR_INVALID_ARGUMENT, why); }

std::string name_of(const char *name, const VectorArgument &x, std::int64_t i) {
  return x.listed ? name + ("[" + std::to_string(i) + "]") : name;
}

mvr_status status_of_exception(const char *function) noexcept {
  try {
    throw;
  } catch (const Error &error) {
    return record(error.status(), function, error.what());
  } catch (const std::bad_alloc &) {
    return record(MVR_OUT_OF_MEMORY, function, "out of host memory");
  } catch (const std::exception &error) {
    return record(MVR_RUNTIME_ERROR, function, error.what());
  }
}

}  // namespace mvr::detail

const char *mvr_last_error() { return mvr::detail::last_error.data(); }
