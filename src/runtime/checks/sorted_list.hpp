// Finds overlaps with a list of written vectors, in about one step for each vector.
#pragma once

#include <runtime/checks/footprint.hpp>

#include <optional>

namespace mvr::detail {

// The answers are exact, but for long lists of vectors that interleave irregularly. There the
// search gives up, and compares only the vectors' lowest elements.
class SortedList {
 public:
  // A list that does not ascend is sorted in memory of the thread, so a thread has one at a time.
  explicit SortedList(const Footprint &list);

  [[nodiscard]] bool has_a_pointer_twice() const;
  [[nodiscard]] bool overlaps_itself() const;
  // Whether a vector of another list overlaps one of these, which do not overlap each other. With
  // `but_in_place`, a vector that has the same pointer at the same place in both lists is let pass.
  [[nodiscard]] bool overlaps(const Footprint &other, bool but_in_place) const;

 private:
  // `own` is this list, or its lowest elements. There is no answer if the search gives up.
  [[nodiscard]] std::optional<bool> search(const Footprint &own, const Footprint &other,
                                           bool but_in_place) const;
  [[nodiscard]] Footprint vector_at(const Footprint &own, std::int64_t i) const {
    return {{sorted_[i], own.layout.inc, 0, false}, own.n, 1, own.element_bytes};
  }
  // The pairs of vectors that a search may compare element by element.
  [[nodiscard]] std::int64_t most_trials() const { return 1024 + 4 * list_.count; }

  Footprint list_;
  const void *const *sorted_;
  std::int64_t least_gap_;  // between one pointer and the next
};

}  // namespace mvr::detail
