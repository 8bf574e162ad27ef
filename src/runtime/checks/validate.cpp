#include <runtime/checks/aliasing.hpp>
#include <runtime/checks/validate.hpp>
#include <runtime/checks/views.hpp>
#include <runtime/errors.hpp>

#include <algorithm>
#include <cmath>
#include <string>

namespace mvr::detail {
namespace {

using std::int64_t;
using std::string;

// Beyond any address space, and far enough under 2^63 that offsets can be added freely.
constexpr double max_bytes = 0x1p60;

bool is_usable(const void *pointer, int alignment) {
  return pointer != nullptr && (address_of(pointer) & (alignment - 1)) == 0;
}

// The messages are made out of line, so that the checks are small enough to be inlined.
[[noreturn, gnu::noinline]] void refuse_pointer(const char *name, const void *pointer,
                                                int alignment) {
  if (pointer == nullptr) refuse(string(name) + " is null");
  refuse(string(name) + " is not aligned to " + std::to_string(alignment) + " bytes");
}

[[noreturn, gnu::noinline]] void refuse_value(const char *name, const char *suffix, const char *why,
                                              int64_t value) {
  refuse(string(name) + suffix + why + std::to_string(value));
}

AddressRange check_entries(const VectorInfo &info, const VectorArgument &x, int64_t n,
                           int64_t count) {
  check_list(info.name, x);
  const AddressRange range = Footprint{x, n, count, info.element_bytes}.range();
  std::uintptr_t bits = 0;
  for (int64_t v = 0; v < count; ++v) bits |= address_of(x.list()[v]);
  if (range.begin != 0 && (bits & (info.alignment - 1)) == 0) return range;
  int64_t bad = 0;
  while (is_usable(x.list()[bad], info.alignment)) ++bad;
  refuse_pointer(name_of(info.name, x, bad).c_str(), x.list()[bad], info.alignment);
}

// Gives the vectors' extent.
int64_t check_order(const VectorInfo &info, const VectorArgument &x, int64_t n, int64_t count) {
  const Order &order = info.order;
  const int64_t group_elements = int64_t{order.site} * std::max(order.group, 1);
  if (n * info.per_n % group_elements != 0) {
    refuse("n is " + std::to_string(n) + ", which is not a whole number of " +
           (order.group > 1 ? "groups of " + std::to_string(order.group) + " " : "") + "sites of " +
           std::to_string(order.site) + ", as the order of " + info.name + " needs");
  }
  if (x.inc != 1) refuse_value(info.name, "_inc", " must be 1 in its variant's order, not ", x.inc);
  const int64_t extent = info.extent(n);
  if (x.listed || count == 1 || x.stride == 0) return extent;
  const auto refuse_stride = [&](const string &why) {
    refuse(string(info.name) + "_stride is " + std::to_string(x.stride) + ", " + why);
  };
  if (static_cast<std::uint64_t>(x.stride) * info.element_bytes % info.alignment != 0)
    refuse_stride("which leaves vectors not aligned to " + std::to_string(info.alignment) +
                  " bytes");
  if (order.has_scales && x.stride < extent && x.stride > -extent)
    refuse_stride("but a vector and its scales take " + std::to_string(extent) + " elements");
  return extent;
}

[[gnu::always_inline]] inline AddressRange check_vector(const VectorInfo &info,
                                                        const VectorArgument &x, int64_t n,
                                                        int64_t count) {
  if (n > static_cast<int64_t>(max_bytes) / 16 / max_site && info.per_n > 1)
    refuse_value("n", "", " is too large: ", n);
  n = info.order.is_grouped() ? check_order(info, x, n, count) : n * info.per_n;
  check_step(info.name, "_inc", x.inc, static_cast<double>(n) * info.element_bytes);
  if (x.listed) return check_entries(info, x, n, count);
  check_pointer(info.name, x.data, info.alignment);
  check_step(info.name, "_stride", x.stride, static_cast<double>(count) * info.element_bytes);
  return Footprint{x, n, count, info.element_bytes}.range();
}

// `sites` is the length of a weight vector, and each has `words` words of results in all.
void check_weights(const Weights &weights, int64_t sites, double words) {
  check_size("the weights' count", weights.count);
  if (weights.sets < 1)
    refuse_value("the weights' sets", "", " must be at least 1, not ", weights.sets);
  if (static_cast<double>(weights.count) * words * word_bytes > max_bytes)
    refuse_value("the weights' count", "", " is too large: ", weights.count);
  if (sites == 0 || weights.count == 0 || words == 0) return;
  check_pointer("the weights' pointer", weights.data, word_bytes);
  check_step(
      "the weights' stride", "", weights.stride,
      static_cast<double>(weights.count) * static_cast<double>(weights.sets) * sizeof(mvr_z));
}

void check_numbers(const Functor &functor, const Call &call, int64_t total) {
  for (int i = 0; i < functor.coefficients.size; ++i) {
    const NumberInfo &info = functor.coefficients[i];
    check_pointer(info.name, call.coefficients[i].data, word_bytes);
    check_step(info.name, "_stride", call.coefficients[i].stride,
               static_cast<double>(total) * 2 * word_bytes);
  }
  for (int i = 0; i < functor.results.size; ++i) {
    check_pointer(functor.results[i].name, call.results[i], word_bytes);
  }
}

}  // namespace

void check_size(const char *name, const char *suffix, int64_t size) {
  if (size < 0) refuse_value(name, suffix, " is negative: ", size);
  if (size > static_cast<int64_t>(max_bytes) / 16)
    refuse_value(name, suffix, " is too large: ", size);
}

void check_pointer(const char *name, const void *pointer, int alignment) {
  if (!is_usable(pointer, alignment)) refuse_pointer(name, pointer, alignment);
}

void check_list(const char *name, const VectorArgument &x) {
  check_pointer(name, x.data, word_bytes);
  if (is_device_memory(x.data))
    refuse(string(name) + " is in device memory, but a list of vectors must be on the host");
}

void check_step(const char *name, const char *suffix, int64_t step, double bytes) {
  if (std::fabs(static_cast<double>(step)) * bytes > max_bytes) {
    refuse_value(name, suffix, " reaches outside the address space: ", step);
  }
}

void validate(const VectorInfo &info, const VectorArgument &x, int64_t n, int64_t count) {
  check_vector(info, x, n, count);
}

void validate(const Scan &scan, const ScanCall &call) {
  check_size("n", call.n);
  check_size("count", call.count);
  if (call.n == 0 || call.count == 0) return;
  const VectorInfo infos[] = {{"x", scan.element_bytes, scan.alignment, false},
                              {"y", scan.element_bytes, scan.alignment, true}};
  const VectorArgument vectors[] = {call.x, call.y};
  const AddressRange ranges[] = {check_vector(infos[0], call.x, call.n, call.count),
                                 check_vector(infos[1], call.y, call.n, call.count)};
  check_aliasing(infos, vectors, call.n, call.count, ranges);
}

void validate(const Functor &functor, const Call &call, int64_t total) {
  check_size("n", call.n);
  check_size("count", call.count);
  check_size("the window's total", total);
  if (functor.site > 1 && call.n % functor.site != 0) {
    refuse("n is " + std::to_string(call.n) + ", which is not a whole number of sites of " +
           std::to_string(functor.site));
  }
  if (functor.projects)
    check_weights(call.weights, call.length(),
                  static_cast<double>(total) * functor.results[0].words);
  if (total == 0 || call.weights.count == 0) return;
  for (int i = 0; i < functor.vectors.size; ++i) {
    if (!functor.vectors[i].is_gathered) continue;
    const int64_t sites = call.vectors[i].sites;
    check_size(functor.vectors[i].name, "_sites", sites);
    if (sites > INT32_MAX)
      refuse_value(functor.vectors[i].name, "_sites", " is more than an Index can number: ", sites);
  }
  if (call.selected != nullptr && call.vectors[0].strides != nullptr) {
    check_numbers(functor, call, total);
    return check_view(functor, call, total);
  }
  const int64_t fields = call.count > 0 ? call.fields() : 0;
  AddressRange vector_ranges[max_operands];
  for (int i = 0; call.n > 0 && fields > 0 && i < functor.vectors.size; ++i) {
    const int64_t n = functor.vectors[i].length(call.vectors[i], call.n);
    vector_ranges[i] =
        n == 0 ? AddressRange{} : check_vector(functor.vectors[i], call.vectors[i], n, fields);
  }
  check_numbers(functor, call, total);
  check_aliasing(functor, call, total, vector_ranges);
}

void validate(const Functor &functor, const Call &call) { validate(functor, call, call.count); }

void validate(const Functor &functor, const BlockCall &call) {
  const Selection selection = call.selection();
  if (functor.projects) {
    check_weights(call.weights, selection.sites,
                  static_cast<double>(selection.slices) * functor.results[0].words);
    if (call.weights.window_count == 0 && selection.slices % call.weights.sets != 0)
      refuse("in a block form, the slices must be a multiple of the weights' sets");
  }
  validate(functor.vectors.data, functor.results[0], call);
}

void validate(const VectorInfo *vectors, const NumberInfo &matrix, const BlockCall &call) {
  check_size("n", call.n);
  check_size("m", call.m);
  check_size("k", call.k);
  if (call.m == 0 || call.k == 0 || call.depth() == 0) return;
  if (call.ld < call.rows()) refuse("ld is " + std::to_string(call.ld) + ", which is less than m");
  check_step("ld", "", call.ld,
             static_cast<double>(call.k * word_bytes) * static_cast<double>(call.depth()) *
                 std::max(matrix.words, 2));
  check_pointer(matrix.name, call.matrix, word_bytes);
  if (call.n == 0) return;
  check_vector(vectors[0], call.x, call.n, call.m);
  check_vector(vectors[1], call.y, call.n, call.k);
  check_aliasing(vectors, matrix, call);
}

}  // namespace mvr::detail
