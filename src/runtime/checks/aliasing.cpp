#include <runtime/checks/aliasing.hpp>
#include <runtime/checks/passed_lists.hpp>
#include <runtime/checks/sorted_list.hpp>
#include <runtime/errors.hpp>

#include <numeric>
#include <optional>
#include <string>

namespace mvr::detail {
namespace {

using std::int64_t;
using std::string;

constexpr int64_t word_bytes = 8;

[[noreturn]] void refuse_own_overlap(const char *name, const string &why) {
  refuse(string(name) + " is written, so its elements must not overlap, but " + why);
}

[[noreturn]] void refuse_overlap(const char *written, const char *other, const char *how = "") {
  refuse(string(written) + " is written, but overlaps " + other + how);
}

// Whether the vectors of a strided batch follow one another, so that its elements are distinct.
bool is_in_rows(const Footprint &x) {
  return !x.layout.listed && (x.n == 1 || x.layout.inc != 0) &&
         (x.count == 1 || std::abs(x.layout.stride) > (x.n - 1) * std::abs(x.layout.inc));
}

// A written vector argument whose elements are distinct.
class Written {
 public:
  Written(const char *name, const Footprint &footprint) : footprint_(footprint) {
    const auto &[x, n, count, element_bytes] = footprint;
    if (n > 1 && x.inc == 0) refuse_own_overlap(name, string(name) + "_inc is 0");
    if (x.listed) {
      list_.emplace(footprint);
      if (list_->has_a_pointer_twice()) refuse_own_overlap(name, "it lists a vector twice");
      if (list_->overlaps_itself()) refuse_own_overlap(name, "two vectors of its list do");
      return;
    }
    if (is_in_rows(footprint)) return;
    // Two elements coincide if i * inc = v * stride for some 0 <= i < n and 0 < v < count.
    const int64_t divisor = std::gcd(x.inc, x.stride);
    if (x.stride == 0 || (std::abs(x.stride) / divisor < n && std::abs(x.inc) / divisor < count)) {
      refuse_own_overlap(name, string(name) + "_stride is " + std::to_string(x.stride));
    }
  }

  // The other is a list if this is. With `but_in_place`, a pointer that both have at one place in
  // the batch stands for one vector, and that is no overlap.
  [[nodiscard]] bool overlaps(const Footprint &other, bool but_in_place) const {
    if (list_) return list_->overlaps(other, but_in_place);
    if (but_in_place && other.layout.data == footprint_.layout.data) return false;
    return share_bytes(footprint_, other);
  }

 private:
  const Footprint &footprint_;
  std::optional<SortedList> list_;
};

// Whether a number overlaps a vector of x other than the one at its own place in the batch.
bool overlaps_another_place(const Footprint &numbers, const Footprint &x) {
  if (x.count == 1) return false;
  if (x.n == 1 && !x.layout.listed && x.layout.data == numbers.layout.data &&
      x.layout.stride != 0 && x.layout.stride == numbers.layout.stride &&
      x.element_bytes == numbers.element_bytes) {
    return false;
  }
  if (!share_bytes(x, numbers)) return false;
  for (int64_t v = 0; v < x.count; ++v) {
    const Footprint before{numbers.layout, 1, v, numbers.element_bytes};
    const Footprint after{numbers.layout.from(v + 1, numbers.element_bytes), 1, x.count - v - 1,
                          numbers.element_bytes};
    if (before.count > 0 && share_bytes(x.vector(v), before)) return true;
    if (after.count > 0 && share_bytes(x.vector(v), after)) return true;
  }
  return false;
}

void check_weights_apart(const Weights &weights, int64_t sites, const char *name,
                         const Footprint &result) {
  const Footprint all{
      {weights.data, 1, weights.stride, false}, sites, weights.count * weights.sets, sizeof(mvr_z)};
  if (sites > 0 && all.range().meets(result.range())) refuse_overlap(name, "the weights");
}

// Nearly all arguments lie in address ranges that are apart, so those are compared first, and what
// happens if they meet is kept out of line.
class BatchAliasing {
 public:
  BatchAliasing(const Functor &functor, const Call &call) : functor_(functor), call_(call) {}

  void check(const AddressRange *vector_ranges) const {
    const int vectors = call_.n > 0 ? functor_.vectors.size : 0;
    const int coefficients = functor_.coefficients.size;
    AddressRange coefficient_ranges[max_operands], result_ranges[max_operands];
    for (int j = 0; j < coefficients; ++j) coefficient_ranges[j] = coefficient(j).range();

    for (int i = 0; i < vectors; ++i) {
      if (!functor_.vectors[i].written) continue;
      const AddressRange range = vector_ranges[i];
      std::uint64_t near = 0;  // a bit for each vector whose range meets this one
      for (int j = 0; j < vectors; ++j) {
        if (j != i && range.meets(vector_ranges[j])) near |= std::uint64_t{1} << j;
      }
      if (near != 0 || !is_in_rows(vector(i))) check_written_vector(i, near);
      for (int j = 0; j < coefficients; ++j) {
        if (range.meets(coefficient_ranges[j])) check_vector_on_coefficient(i, j);
      }
    }

    for (int i = 0; i < functor_.results.size; ++i) {
      const AddressRange range = result_ranges[i] = result(i).range();
      if (functor_.projects)
        check_weights_apart(call_.weights, call_.length(), functor_.results[i].name, result(i));
      for (int j = 0; j < i; ++j) {
        if (range.meets(result_ranges[j]))
          refuse_overlap(functor_.results[i].name, functor_.results[j].name);
      }
      for (int j = 0; j < coefficients; ++j) {
        if (range.meets(coefficient_ranges[j]))
          check_result_on_input(i, functor_.coefficients[j].name, coefficient(j));
      }
      for (int j = 0; j < vectors; ++j) {
        if (range.meets(vector_ranges[j])) check_result_on_vector(i, j);
      }
    }
  }

 private:
  [[gnu::noinline]] void check_written_vector(int i, std::uint64_t near) const {
    const int64_t pointers = call_.fields() * (1 + __builtin_popcountll(near));
    if (!call_.vectors[i].listed || !PassedLists::suits(pointers)) return search_overlaps(i, near);
    thread_local PassedLists lists;
    lists.start_question();
    lists.add(call_.fields());
    lists.add(i);
    for (int j = 0; j < functor_.vectors.size; ++j) {
      if (j != i && (near >> j & 1) == 0) continue;
      const Footprint x = vector(j);
      for (const int64_t number :
           {int64_t{j}, x.n, x.layout.inc, x.element_bytes, int64_t{functor_.vectors[j].format}})
        lists.add(number);
      lists.add(x.layout.list(), x.count);
    }
    if (lists.has_passed()) return;
    search_overlaps(i, near);
    lists.note_passed();
  }

  void search_overlaps(int i, std::uint64_t near) const {
    const char *name = functor_.vectors[i].name;
    const Footprint footprint = vector(i);
    const Written written(name, footprint);
    for (int j = 0; near != 0; ++j, near >>= 1) {
      if ((near & 1) == 0) continue;
      check_one_layout(std::min(i, j), std::max(i, j));
      if (written.overlaps(vector(j), /*but_in_place=*/true)) {
        refuse_overlap(name, functor_.vectors[j].name, ", and is not the same vector");
      }
    }
  }

  // A lone element is written after its coefficient has been read, unless the finaliser reads that.
  [[gnu::noinline]] void check_vector_on_coefficient(int i, int j) const {
    const bool is_read_first =
        call_.n == 1 && !functor_.takes_sites && !functor_.finalises_with_coefficients;
    if (is_read_first ? overlaps_another_place(coefficient(j), vector(i))
                      : share_bytes(vector(i), coefficient(j))) {
      refuse_overlap(functor_.vectors[i].name, functor_.coefficients[j].name);
    }
  }

  // A result is written after all at its own place in the batch has been read, but at any time for
  // the other places.
  [[gnu::noinline]] void check_result_on_input(int i, const char *name,
                                               const Footprint &input) const {
    if (overlaps_another_place(result(i), input)) {
      refuse_overlap(functor_.results[i].name, name, " at another place in the batch");
    }
  }

  [[gnu::noinline]] void check_result_on_vector(int i, int j) const {
    const VectorInfo &info = functor_.vectors[j];
    // A result of several passes may be written while the last pass is still reading.
    if (!info.written && functor_.passes == nullptr && !functor_.takes_sites)
      return check_result_on_input(i, info.name, vector(j));
    if (share_bytes(vector(j), result(i))) refuse_overlap(functor_.results[i].name, info.name);
  }

  void check_one_layout(int i, int j) const {
    const VectorArgument &x = call_.vectors[i], &y = call_.vectors[j];
    const VectorInfo &first = functor_.vectors[i], &second = functor_.vectors[j];
    if ((first.format != second.format || (first.extent(call_.n) > 1 && x.inc != y.inc) ||
         (call_.fields() > 1 && x.stride != y.stride)) &&
        start_together(x, y, call_.fields())) {
      refuse(
          string(first.name) + " and " + second.name +
          " start at one address and one is written, so they need the same type, inc and stride");
    }
  }

  [[nodiscard]] Footprint vector(int i) const {
    const VectorInfo &info = functor_.vectors[i];
    return {call_.vectors[i], info.extent(call_.n), call_.fields(), info.element_bytes};
  }
  [[nodiscard]] Footprint coefficient(int i) const {
    return numbers(functor_.coefficients[i], call_.coefficients[i].data,
                   call_.coefficients[i].stride);
  }
  [[nodiscard]] Footprint result(int i) const {
    Footprint all = numbers(functor_.results[i], call_.results[i], 1);
    all.element_bytes *= call_.weights.count;
    return all;
  }
  [[nodiscard]] Footprint numbers(const NumberInfo &info, const void *data, int64_t stride) const {
    return {{data, 1, stride, false}, 1, call_.count, info.words * word_bytes};
  }

  const Functor &functor_;
  const Call &call_;
};

// The first byte of each vector.
Footprint starts(const Footprint &x) {
  return {{x.layout.data, 1, x.layout.stride * x.element_bytes, x.layout.listed}, 1, x.count, 1};
}

}  // namespace

void check_aliasing(const Functor &functor, const Call &call, const AddressRange *vector_ranges) {
  BatchAliasing(functor, call).check(vector_ranges);
}

void check_aliasing(const VectorInfo *vectors, const NumberInfo &matrix, const BlockCall &call) {
  const char *x_name = vectors[0].name, *y_name = vectors[1].name;
  const Footprint x{call.x, vectors[0].extent(call.n), call.m, vectors[0].element_bytes};
  const Footprint y{call.y, vectors[1].extent(call.n), call.k, vectors[1].element_bytes};
  const Footprint entries{{call.matrix, 1, call.ld, false},
                          call.rows(),
                          call.columns(),
                          call.depth() * matrix.words * word_bytes};
  if (call.weights.data != nullptr)
    check_weights_apart(call.weights, call.selection().sites, matrix.name, entries);
  const auto overlaps_matrix = [&](const Footprint &z) {
    return z.range().meets(entries.range()) && share_bytes(z, entries);
  };
  if (!vectors[1].written) {
    if (call.m == 1 && call.k == 1 && call.weights.data == nullptr)
      return;  // the one entry is written last
    if (overlaps_matrix(x)) refuse_overlap(matrix.name, x_name);
    if (overlaps_matrix(y)) refuse_overlap(matrix.name, y_name);
    return;
  }
  if (const Written written(y_name, y);
      !x.range().meets(y.range()) || !written.overlaps(x, /*but_in_place=*/false)) {
    if (overlaps_matrix(y)) refuse_overlap(y_name, matrix.name);
    return;
  }
  if (Written(y_name, starts(y)).overlaps(starts(x), /*but_in_place=*/false)) {
    refuse(string(y_name) + " is written, but has a vector that " + x_name + " has too");
  }
  refuse_overlap(y_name, x_name);
}

}  // namespace mvr::detail
