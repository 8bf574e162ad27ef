#include <runtime/checks/sorted_list.hpp>

#include <functional>
#include <limits>
#include <vector>

namespace mvr::detail {
namespace {

using std::int64_t;
using std::uintptr_t;

uintptr_t address_of(const void *pointer) { return reinterpret_cast<uintptr_t>(pointer); }

// It is negative if the pointers do not ascend.
int64_t least_gap(const void *const *pointers, int64_t count) {
  int64_t least = std::numeric_limits<int64_t>::max();
  for (int64_t v = 1; v < count; ++v) {
    least = std::min(least,
                     static_cast<int64_t>(address_of(pointers[v]) - address_of(pointers[v - 1])));
  }
  return least;
}

Footprint lowest_elements(Footprint list) {
  list.n = 1;
  return list;
}

int64_t inc_bytes(const Footprint &x) { return std::abs(x.layout.inc) * x.element_bytes; }

// Whether the lists are columns of one array: they have one inc, and all start within its first
// row. Their vectors then overlap only if their lowest elements do.
bool are_columns(const Footprint &a, const Footprint &b) {
  if (a.n == 1 || inc_bytes(a) != inc_bytes(b) || inc_bytes(a) == a.element_bytes) return false;
  const AddressRange of_a = lowest_elements(a).range(), of_b = lowest_elements(b).range();
  return std::max(of_a.end, of_b.end) - std::min(of_a.begin, of_b.begin) <=
         static_cast<uintptr_t>(inc_bytes(a));
}

}  // namespace

SortedList::SortedList(const Footprint &list)
    : list_(list), sorted_(list.layout.list()), least_gap_(least_gap(sorted_, list.count)) {
  if (least_gap_ >= 0) return;
  thread_local std::vector<const void *> kept;
  std::vector<const void *> &pointers = kept;
  // Large allocations descend, and then need only be reversed.
  pointers.resize(list.count);
  std::reverse_copy(sorted_, sorted_ + list.count, pointers.begin());
  if (!std::is_sorted(pointers.begin(), pointers.end(), std::less<>())) {
    std::sort(pointers.begin(), pointers.end(), std::less<>());
  }
  sorted_ = pointers.data();
  least_gap_ = least_gap(sorted_, list.count);
}

bool SortedList::has_a_pointer_twice() const { return least_gap_ == 0; }

bool SortedList::overlaps_itself() const {
  if (least_gap_ >= list_.vector_bytes()) return false;
  if (least_gap_ < list_.element_bytes) return true;
  if (are_columns(list_, list_)) return false;
  int64_t trials = most_trials();
  for (int64_t i = 0; i < list_.count; ++i) {
    const Footprint vector = vector_at(list_, i);
    const uintptr_t end = address_of(sorted_[i]) + list_.vector_bytes();
    for (int64_t j = i + 1; j < list_.count && address_of(sorted_[j]) < end; ++j) {
      if (--trials < 0) return false;
      if (share_bytes(vector, vector_at(list_, j))) return true;
    }
  }
  return false;
}

bool SortedList::overlaps(const Footprint &other, bool but_in_place) const {
  if (!are_columns(list_, other)) {
    if (const std::optional<bool> found = search(list_, other, but_in_place)) return *found;
  }
  return search(lowest_elements(list_), lowest_elements(other), but_in_place).value_or(false);
}

std::optional<bool> SortedList::search(const Footprint &own, const Footprint &other,
                                       bool but_in_place) const {
  constexpr int64_t most_to_walk = 32;
  const int64_t own_bytes = own.vector_bytes(), other_bytes = other.vector_bytes();
  const void *const *const first = sorted_, *const *const last = first + own.count;
  const void *const *next = first;  // the first of these vectors that ends after the other begins
  int64_t trials = most_trials() + other.count;
  for (int64_t v = 0; v < other.count; ++v) {
    const uintptr_t begin = address_of(other.layout.list()[v]);
    const auto ends_before = [&](const void *x) { return address_of(x) + own_bytes <= begin; };
    if (last - first > most_to_walk) next = std::partition_point(first, last, ends_before);
    while (next != last && ends_before(*next)) ++next;
    while (next != first && !ends_before(next[-1])) --next;
    for (const auto *x = next; x != last && address_of(*x) < begin + other_bytes; ++x) {
      if (but_in_place && begin == address_of(own.layout.list()[v])) break;
      if (--trials < 0) return std::nullopt;
      if (share_bytes(other.vector(v), vector_at(own, x - first))) return true;
    }
  }
  return false;
}

}  // namespace mvr::detail
