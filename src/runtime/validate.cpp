#include <runtime/aliasing.hpp>
#include <runtime/errors.hpp>
#include <runtime/validate.hpp>

#include <cmath>
#include <string>

namespace mvr::detail {
namespace {

using std::int64_t;
using std::string;

// Beyond any address space, and far enough under 2^63 that offsets can be added freely.
constexpr double most_bytes = 0x1p60;
constexpr int word_bytes = 8;

bool is_usable(const void *pointer, int alignment) {
  return pointer != nullptr && (reinterpret_cast<std::uintptr_t>(pointer) & (alignment - 1)) == 0;
}

void check_pointer(const char *name, const void *pointer, int alignment) {
  if (pointer == nullptr) refuse(string(name) + " is null");
  if (!is_usable(pointer, alignment)) {
    refuse(string(name) + " is not aligned to " + std::to_string(alignment) + " bytes");
  }
}

void check_step(const char *name, const char *suffix, int64_t step, int64_t steps, int bytes) {
  if (std::fabs(static_cast<double>(step)) * static_cast<double>(steps) * bytes > most_bytes) {
    refuse(string(name) + suffix + " reaches outside the address space: " + std::to_string(step));
  }
}

void check_vector(const VectorInfo &info, const VectorArgument &x, int64_t n, int64_t count) {
  check_pointer(info.name, x.data, x.listed ? word_bytes : info.alignment);
  if (x.listed && is_device_memory(x.data)) {
    refuse(string(info.name) + " is in device memory, but a list of vectors must be on the host");
  }
  for (int64_t v = 0; x.listed && v < count; ++v) {
    if (!is_usable(x.pointer(v), info.alignment))
      check_pointer(name_of(info.name, x, v).c_str(), x.pointer(v), info.alignment);
  }
  check_step(info.name, "_inc", x.inc, n, info.element_bytes);
  check_step(info.name, "_stride", x.stride, count, info.element_bytes);
}

}  // namespace

void check_size(const char *name, int64_t size) {
  if (size < 0) refuse(string(name) + " is negative: " + std::to_string(size));
  if (static_cast<double>(size) * 16 > most_bytes) {
    refuse(string(name) + " is too large: " + std::to_string(size));
  }
}

void validate(const Functor &functor, const Call &call) {
  check_size("n", call.n);
  check_size("count", call.count);
  if (functor.site > 1 && call.n % functor.site != 0) {
    refuse("n is " + std::to_string(call.n) + ", which is not a whole number of sites of " +
           std::to_string(functor.site));
  }
  if (call.count == 0) return;
  for (int i = 0; call.n > 0 && i < functor.vectors.size; ++i) {
    check_vector(functor.vectors[i], call.vectors[i], call.n, call.count);
  }
  for (int i = 0; i < functor.coefficients.size; ++i) {
    const NumberInfo &info = functor.coefficients[i];
    check_pointer(info.name, call.coefficients[i].data, word_bytes);
    check_step(info.name, "_stride", call.coefficients[i].stride, call.count, 2 * word_bytes);
  }
  for (int i = 0; i < functor.results.size; ++i) {
    check_pointer(functor.results[i].name, call.results[i], word_bytes);
  }
  check_aliasing(functor, call);
}

void validate(const VectorInfo *vectors, const NumberInfo &matrix, const BlockCall &call) {
  check_size("n", call.n);
  check_size("m", call.m);
  check_size("k", call.k);
  if (call.m == 0 || call.k == 0) return;
  if (call.ld < call.m) refuse("ld is " + std::to_string(call.ld) + ", which is less than m");
  check_step("ld", "", call.ld, call.k, 2 * word_bytes);
  check_pointer(matrix.name, call.matrix, word_bytes);
  if (call.n == 0) return;
  check_vector(vectors[0], call.x, call.n, call.m);
  check_vector(vectors[1], call.y, call.n, call.k);
  check_aliasing(vectors, matrix, call);
}

}  // namespace mvr::detail
