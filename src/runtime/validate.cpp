#include <runtime/errors.hpp>
#include <runtime/validate.hpp>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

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

// The list's pointers in order, valid until the thread's next call.
const std::vector<const void *> &sorted(const VectorArgument &x, int64_t count) {
  thread_local std::vector<const void *> pointers;
  pointers.assign(x.list(), x.list() + count);
  std::sort(pointers.begin(), pointers.end(), std::less<>());
  return pointers;
}

void check_distinct_elements(const char *name, const VectorArgument &x, int64_t n, int64_t count) {
  const auto overlap = [&](const string &why) {
    refuse(string(name) + " is written, so its elements must not overlap, but " + why);
  };
  if (n > 1 && x.inc == 0) overlap(string(name) + "_inc is 0");
  if (x.listed) {
    const auto &pointers = sorted(x, count);
    if (std::adjacent_find(pointers.begin(), pointers.end()) != pointers.end())
      overlap("it lists a vector twice");
    return;
  }
  if (count > 1 && x.stride == 0) overlap(string(name) + "_stride is 0");
  if (n == 1 || count == 1) return;
  // Two elements coincide if i * inc = v * stride for some 0 < i < n and 0 < v < count.
  const int64_t divisor = std::gcd(x.inc, x.stride);
  if (std::abs(x.stride) / divisor < n && std::abs(x.inc) / divisor < count) {
    overlap(string(name) + "_stride is " + std::to_string(x.stride));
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
  if (info.written) check_distinct_elements(info.name, x, n, count);
}

void check_same_or_apart(const Functor &functor, const Call &call, int i, int j) {
  const VectorArgument &x = call.vectors[i], &y = call.vectors[j];
  const VectorInfo &first = functor.vectors[i], &second = functor.vectors[j];
  if (!(first.written || second.written) || !start_together(x, y, call.count)) return;
  if (first.element_bytes != second.element_bytes || (call.n > 1 && x.inc != y.inc) ||
      (call.count > 1 && x.stride != y.stride)) {
    refuse(string(first.name) + " and " + second.name +
           " start at one address and one is written, so they need the same type, inc and stride");
  }
}

void check_vectors(const Functor &functor, const Call &call) {
  for (int i = 0; i < functor.vectors.size; ++i) {
    check_vector(functor.vectors[i], call.vectors[i], call.n, call.count);
    for (int j = 0; j < i; ++j) check_same_or_apart(functor, call, j, i);
  }
}

// Whether a vector of y is also one of x, as far as their first elements show.
bool share_a_vector(const BlockCall &call, int64_t element_bytes) {
  if (call.x.listed) {
    const auto &ys = sorted(call.y, call.k);
    return std::any_of(call.x.list(), call.x.list() + call.m, [&](const void *x) {
      return std::binary_search(ys.begin(), ys.end(), x, std::less<>());
    });
  }
  const int64_t step = call.x.stride * element_bytes;
  for (int64_t j = 0; j < call.k; ++j) {
    const int64_t distance = reinterpret_cast<std::intptr_t>(call.y.from(j, element_bytes).data) -
                             reinterpret_cast<std::intptr_t>(call.x.data);
    if (distance == 0 ||
        (step != 0 && distance % step == 0 && distance / step > 0 && distance / step < call.m))
      return true;
  }
  return false;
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

void validate(const VectorInfo *vectors, const char *matrix_name, const BlockCall &call) {
  check_size("n", call.n);
  check_size("m", call.m);
  check_size("k", call.k);
  if (call.m == 0 || call.k == 0) return;
  if (call.ld < call.m) refuse("ld is " + std::to_string(call.ld) + ", which is less than m");
  check_step("ld", "", call.ld, call.k, 2 * word_bytes);
  check_pointer(matrix_name, call.matrix, word_bytes);
  if (call.n == 0) return;
  check_vector(vectors[0], call.x, call.n, call.m);
  check_vector(vectors[1], call.y, call.n, call.k);
  if (vectors[1].written && share_a_vector(call, vectors[1].element_bytes)) {
    refuse(string(vectors[1].name) + " is written, but has a vector that " + vectors[0].name +
           " has too");
  }
}

}  // namespace mvr::detail
