#include <mvreduce/detail/numeric/floating_point.hpp>
#include <runtime/checks/aliasing.hpp>
#include <runtime/checks/products.hpp>
#include <runtime/checks/sorted_list.hpp>
#include <runtime/checks/validate.hpp>
#include <runtime/errors.hpp>

#include <array>
#include <string>
#include <vector>

namespace mvr::detail {
namespace {

using std::int64_t;
using std::string;
using std::to_string;

struct Axis {
  int64_t step, length;
};

// Whether each step passes all that the smaller ones reach, so that no two elements coincide.
bool are_nested(std::array<Axis, 3> axes) {
  for (Axis &axis : axes) axis.step = std::abs(axis.step);
  std::sort(axes.begin(), axes.end(), [](Axis a, Axis b) { return a.step < b.step; });
  int64_t span = 1;
  for (const auto &[step, length] : axes) {
    if (length > 1 && step < span) return false;
    span += step * (length - 1);
  }
  return true;
}

Side checked_side(const char *name, const mvr_block *block, int64_t n, int64_t batch) {
  if (block == nullptr) refuse(string(name) + " is null");
  int storage = 0;  // a C caller may have left anything in the enum
  std::memcpy(&storage, &block->storage, sizeof storage);
  if (storage < MVR_STORAGE_S || storage > MVR_STORAGE_FC)
    refuse(string(name) + "'s storage is " + to_string(storage) + ", which is no mvr_storage");
  check_size(name, "'s count", block->count);
  if (n == 0 || block->count == 0 || batch == 0)
    return {block->storage, {nullptr, 1, 0, false}, n, block->count};

  const auto [suffix, bytes, parts] = info_of(block->storage);
  const VectorInfo info{name, bytes, bytes / parts, false};
  const bool listed = block->listed != 0;
  const VectorArgument vectors{block->data, block->inc, listed ? 0 : block->stride, listed};
  validate(info, vectors, n, block->count);
  check_step(name, "'s batch_stride", block->batch_stride, static_cast<double>(batch) * 16);
  const Side side(block->storage, vectors, n, block->count, batch > 1 ? block->batch_stride : 0);
  for (int64_t p = 1; listed && p < batch; ++p) validate(info, side.of_problem(p), n, side.count);
  return side;
}

Matrix checked_matrix(const char *name, const mvr_matrix *matrix, int64_t rows,
                      const Product &call) {
  if (matrix == nullptr) refuse(string(name) + " is null");
  if (rows == 0 || call.k() == 0 || call.batch == 0) return {nullptr, call.parts(), 0, 0};
  if (matrix->ld < rows) {
    refuse(string(name) + "'s ld is " + to_string(matrix->ld) + ", which is less than its " +
           to_string(rows) + " rows");
  }
  check_size(name, "'s batch_stride", matrix->batch_stride);
  check_step(name, "'s ld", matrix->ld, static_cast<double>(call.k()) * 16);
  check_step(name, "'s batch_stride", matrix->batch_stride, static_cast<double>(call.batch) * 16);
  check_pointer(name, matrix->data, word_bytes);
  return {matrix->data, call.parts(), matrix->ld, matrix->batch_stride};
}

// It has no matrix yet.
Product checked_sides(int64_t n, const mvr_block *x, const mvr_block *y, int64_t batch) {
  check_size("n", n);
  check_size("batch", batch);
  const Product call{n, batch, checked_side("x", x, n, batch), checked_side("y", y, n, batch), {}};
  const StorageInfo of_x = info_of(call.x.storage), of_y = info_of(call.y.storage);
  if (of_x.parts != of_y.parts || of_y.bytes < std::max(of_x.bytes, 4 * of_y.parts)) {
    refuse(
        "x is in " + call.x.suffix() + " and y in " + call.y.suffix() +
        ", but y must be in single or double precision, no narrower than x, and complex if x is");
  }
  return call;
}

// The vectors of one side over the whole batch, or the columns of the matrices.
class Columns {
 public:
  Columns(const char *name, const Side &side, int64_t n, int64_t batch)
      : name_(name), side_(side), n_(n), batch_(batch) {
    for (const int64_t p : {int64_t{0}, batch - 1}) include(p);
    for (int64_t p = 1; side.vectors.listed && p < batch - 1; ++p) include(p);
  }

  Columns(const char *name, const Matrix &matrix, int64_t rows, const Product &call)
      : Columns(name,
                {in_double(call.y.storage),
                 {matrix.data, 1, matrix.ld, false},
                 rows,
                 call.k(),
                 matrix.batch_stride},
                rows, call.batch) {}

  void check_apart_from_itself() const {
    if (is_empty()) return;
    const VectorArgument &x = side_.vectors;
    if (are_nested({{{x.inc, n_},
                     {x.stride, side_.count},
                     {x.listed ? 0 : side_.batch_stride, batch_}}})) {
      return;
    }
    if (n_ > 1 && x.inc == 0) refuse_own_overlap(name_, "they do");
    const std::vector<const void *> all = pointers();
    if (const std::optional<Places> found = SortedList(as_list(all)).find_own_overlap())
      refuse_own_overlap(name_, "they do" + entries(*this, *found));
  }

  // These columns are written, and have passed the check above.
  void check_apart_from(const Columns &other) const {
    if (is_near(other)) check_apart_from(other, [](const void *, int64_t) { return false; }, "");
  }

  // The same, but a vector may be in both, within one problem. True if one is.
  [[nodiscard]] bool check_in_place_or_apart_from(const Columns &other) const {
    if (!is_near(other)) return false;
    const bool may_share = side_.storage == other.side_.storage &&
                           (n_ == 1 || side_.vectors.inc == other.side_.vectors.inc);
    std::vector<const void *> own = pointers();
    const auto of_problem = [&](int64_t p) { return own.begin() + p * side_.count; };
    for (int64_t p = 0; p < batch_; ++p) std::sort(of_problem(p), of_problem(p + 1), std::less<>());
    bool any_is_shared = false;
    const auto is_shared = [&](const void *pointer, int64_t p) {
      if (!may_share ||
          !std::binary_search(of_problem(p), of_problem(p + 1), pointer, std::less<>()))
        return false;
      any_is_shared = true;
      return true;
    };
    check_apart_from(other, is_shared, ", other than as the same vector of the same problem");
    return any_is_shared;
  }

 private:
  [[nodiscard]] bool is_empty() const { return n_ == 0 || side_.count == 0 || batch_ == 0; }
  [[nodiscard]] bool is_near(const Columns &other) const { return range_.meets(other.range_); }

  void include(int64_t problem) {
    if (is_empty()) return;
    const AddressRange own =
        Footprint{side_.of_problem(problem), n_, side_.count, side_.bytes()}.range();
    range_ = {std::min(range_.begin, own.begin), std::max(range_.end, own.end)};
  }

  [[nodiscard]] std::vector<const void *> pointers() const {
    std::vector<const void *> all;
    all.reserve(batch_ * side_.count);
    for (int64_t p = 0; p < batch_; ++p) {
      for (int64_t v = 0; v < side_.count; ++v) all.push_back(side_.pointer(p, v));
    }
    return all;
  }

  [[nodiscard]] Footprint as_list(const std::vector<const void *> &list) const {
    return {listed(list.data(), side_.vectors.inc), n_, static_cast<int64_t>(list.size()),
            side_.bytes()};
  }

  // A vector of the other's problem p is left out if is_exempt(pointer, p).
  template <class IsExempt>
  void check_apart_from(const Columns &other, const IsExempt &is_exempt, const char *how) const {
    const std::vector<const void *> own = pointers(), others = other.pointers();
    const std::optional<Places> found =
        SortedList(as_list(own)).find_overlap(other.as_list(others), [&](int64_t v) {
          return is_exempt(others[v], v / other.side_.count);
        });
    if (found) refuse_overlap(name_, other.name_, how + entries(other, *found));
  }

  // Names two of the pointers() by their places in the caller's lists.
  [[nodiscard]] string entries(const Columns &other, Places places) const {
    const auto in_list = [](const Side &side, int64_t v) {
      return v / side.count * side.batch_stride + v % side.count;
    };
    return name_entries(name_, side_.vectors, other.name_, other.side_.vectors,
                        {in_list(side_, places.written), in_list(other.side_, places.other)});
  }

  const char *name_;
  Side side_;
  int64_t n_, batch_;
  AddressRange range_{UINTPTR_MAX, 0};
};

Columns x_of(const Product &call) { return {"x", call.x, call.n, call.batch}; }
Columns y_of(const Product &call) { return {"y", call.y, call.n, call.batch}; }
Columns a_of(const Update &call) { return {"a", call.matrix, call.m(), call}; }

Columns checked_result(const Matrix &matrix, int64_t rows, const Product &call) {
  const Columns result("result", matrix, rows, call);
  result.check_apart_from_itself();
  result.check_apart_from(x_of(call));
  result.check_apart_from(y_of(call));
  return result;
}

}  // namespace

Product checked_products(int64_t n, const mvr_block *x, const mvr_block *y,
                         const mvr_matrix *result, int64_t batch) {
  Product call = checked_sides(n, x, y, batch);
  call.matrix = checked_matrix("result", result, call.m(), call);
  checked_result(call.matrix, call.m(), call);
  return call;
}

Update checked_update(int64_t n, math::Z alpha, const mvr_block *x, const mvr_matrix *a,
                      math::Z beta, const mvr_block *y, int64_t batch) {
  Update call{checked_sides(n, x, y, batch), alpha, beta, false};
  call.matrix = checked_matrix("a", a, call.m(), call);
  const DefaultFloatingPoint environment;
  if (call.parts() == 1 && (alpha.im != 0 || beta.im != 0))
    refuse(string(alpha.im != 0 ? "alpha" : "beta") + " is complex, but the vectors are real");
  const Columns written = y_of(call);
  written.check_apart_from_itself();
  written.check_apart_from(a_of(call));
  call.in_place = written.check_in_place_or_apart_from(x_of(call));
  if (call.in_place && std::max(call.m(), call.k()) > panel_side)
    refuse("an update in place takes at most " + to_string(panel_side) + " vectors a side");
  return call;
}

void check_result(const mvr_matrix *result, int parts, int64_t rows, int64_t columns,
                  int64_t batch) {
  const Side none(parts == 2 ? MVR_STORAGE_Z : MVR_STORAGE_D, {nullptr, 1, 0, false}, 0, columns);
  const Product whole{0, batch, none, none, {}};
  checked_result(checked_matrix("result", result, rows, whole), rows, whole);
}

Matrix checked_gram_schmidt(const Update &step, const mvr_matrix *result) {
  if (step.k() != 1) refuse("y must be one vector, but its count is " + to_string(step.k()));
  if (step.m() > panel_side) refuse("x has more than " + to_string(panel_side) + " vectors");
  if (step.in_place) refuse("y is written, but is one of the vectors of x");
  const Matrix matrix = checked_matrix("result", result, step.m() + 1, step);
  checked_result(matrix, step.m() + 1, step).check_apart_from(a_of(step));
  return matrix;
}

}  // namespace mvr::detail
