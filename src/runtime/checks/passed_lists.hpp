// Remembers the lists that have passed a check, since a solver brings the same ones again and
// again, and to compare two lists takes a fraction of the time that sorting one does.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <vector>

namespace mvr::detail {

class PassedLists {
 public:
  // Short lists are quicker to check than to look up, and very long ones would take much memory.
  static bool suits(std::int64_t pointers) { return pointers >= 32 && pointers <= 1 << 16; }

  // A question is all that the answer depends on.
  void start_question() { question_.clear(); }
  void add(std::int64_t number) { question_.push_back(number); }
  void add(const void *const *list, std::int64_t count) {
    question_.resize(question_.size() + count);
    std::memcpy(&question_[question_.size() - count], static_cast<const void *>(list),
                count * sizeof *list);
  }

  [[nodiscard]] bool has_passed() const {
    return std::find(passed_.begin(), passed_.end(), question_) != passed_.end();
  }
  void note_passed() { passed_[next_++ % passed_.size()].swap(question_); }

 private:
  std::vector<std::int64_t> question_;
  std::array<std::vector<std::int64_t>, 16> passed_;
  std::size_t next_ = 0;
};

}  // namespace mvr::detail
