#include <mvreduce/core/errors.hpp>
#include <mvreduce/core/validate.hpp>

#include <cmath>
#include <cstdlib>
#include <numeric>
#include <string>

namespace mvr::detail {
namespace {

using std::int64_t;
using std::string;

// Beyond any address space, and far enough under 2^63 that offsets can be added freely.
constexpr double most_bytes = 0x1p60;
constexpr int word_bytes = 8;

void check_size(const char *name, int64_t size) {
  if (size < 0) refuse(string(name) + " is negative: " + std::to_string(size));
  if (static_cast<double>(size) * 16 > most_bytes) {
    refuse(string(name) + " is too large: " + std::to_string(size));
  }
}

void check_pointer(const char *name, const void *pointer, int alignment) {
  if (pointer == nullptr) refuse(string(name) + " is null");
  if ((reinterpret_cast<std::uintptr_t>(pointer) & (alignment - 1)) != 0) {
    refuse(string(name) + " is not aligned to " + std::to_string(alignment) + " bytes");
  }
}

void check_step(const char *name, const char *suffix, int64_t step, int64_t steps, int bytes) {
  if (std::fabs(static_cast<double>(step)) * static_cast<double>(steps) * bytes > most_bytes) {
    refuse(string(name) + suffix + " reaches outside the address space: " + std::to_string(step));
  }
}

// Two elements coincide if i * inc = v * stride for some 0 < i < n and 0 < v < count.
void check_distinct_elements(const char *name, const VectorArgument &x, const Call &call) {
  const auto overlap = [&](const string &why) {
    refuse(string(name) + " is written, so its elements must not overlap, but " + why);
  };
  if (call.n > 1 && x.inc == 0) overlap(string(name) + "_inc is 0");
  if (call.count > 1 && x.stride == 0) overlap(string(name) + "_stride is 0");
  if (call.n == 1 || call.count == 1) return;
  const int64_t divisor = std::gcd(x.inc, x.stride);
  if (std::abs(x.stride) / divisor < call.n && std::abs(x.inc) / divisor < call.count) {
    overlap(string(name) + "_stride is " + std::to_string(x.stride));
  }
}

void check_same_or_apart(const Functor &functor, const Call &call, int i, int j) {
  const VectorArgument &x = call.vectors[i], &y = call.vectors[j];
  const VectorInfo &first = functor.vectors[i], &second = functor.vectors[j];
  if (x.data != y.data || !(first.written || second.written)) return;
  if (first.element_bytes != second.element_bytes || (call.n > 1 && x.inc != y.inc) ||
      (call.count > 1 && x.stride != y.stride)) {
    refuse(string(first.name) + " and " + second.name +
           " start at one address and one is written, so they need the same type, inc and stride");
  }
}

void check_vectors(const Functor &functor, const Call &call) {
  for (int i = 0; i < functor.vectors.size; ++i) {
    const VectorInfo &info = functor.vectors[i];
    const VectorArgument &x = call.vectors[i];
    check_pointer(info.name, x.data, info.alignment);
    check_step(info.name, "_inc", x.inc, call.n, info.element_bytes);
    check_step(info.name, "_stride", x.stride, call.count, info.element_bytes);
    if (info.written) check_distinct_elements(info.name, x, call);
    for (int j = 0; j < i; ++j) check_same_or_apart(functor, call, j, i);
  }
}

}  // namespace

void validate(const Functor &functor, const Call &call) {
  check_size("n", call.n);
  check_size("count", call.count);
  if (functor.site > 1 && call.n % functor.site != 0) {
    refuse("n is " + std::to_string(call.n) + ", which is not a whole number of sites of " +
           std::to_string(functor.site));
  }
  if (call.count == 0) return;
  if (call.n > 0) check_vectors(functor, call);
  for (int i = 0; i < functor.coefficients.size; ++i) {
    const NumberInfo &info = functor.coefficients[i];
    check_pointer(info.name, call.coefficients[i].data, word_bytes);
    check_step(info.name, "_stride", call.coefficients[i].stride, call.count, 2 * word_bytes);
  }
  for (int i = 0; i < functor.results.size; ++i) {
    check_pointer(functor.results[i].name, call.results[i], word_bytes);
  }
}

}  // namespace mvr::detail
