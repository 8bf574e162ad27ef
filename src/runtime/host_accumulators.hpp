// The accumulators of a call in host memory, where parts from other ranks or other chunks are
// merged into them before they are finalised.
#pragma once

#include <runtime/backend.hpp>

#include <cstdint>
#include <vector>

namespace mvr::detail {

class HostAccumulators {
 public:
  // For results that are `columns` runs of `rows`, `ld` apart.
  HostAccumulators(const Functor &functor, Mode mode, std::int64_t rows, std::int64_t columns = 1,
                   std::int64_t ld = 0);

  [[nodiscard]] const Functor &functor() const { return functor_; }
  [[nodiscard]] std::int64_t count() const { return rows_ * columns_; }
  // This vector's accumulator, which those of the later vectors follow.
  [[nodiscard]] void *at(std::int64_t vector);
  // Layout: the element count, followed by the accumulators. A count of `failed` spoils any merge.
  [[nodiscard]] std::vector<std::uint64_t> &words() { return words_; }
  [[nodiscard]] std::int64_t size() const { return static_cast<std::int64_t>(words_.size()); }
  [[nodiscard]] std::int64_t length() const { return static_cast<std::int64_t>(words_[0]); }
  void fail() { words_[0] = failed; }

  // Replaces `later` by both together. All three arrays are laid out as words() is.
  void merge(const std::uint64_t *earlier, std::uint64_t *later, std::uint64_t *spare) const;

  // For a batch of `sets` matrices of results, which divide the columns among them.
  void arrange(std::int64_t ld, std::int64_t sets, std::int64_t set_stride) {
    ld_ = ld;
    sets_ = sets;
    set_stride_ = set_stride;
  }

  // Keeps the call's length, and what else finish() needs, since the call's arrays may be gone by
  // then.
  void remember(Backend &backend, const Call &call);
  void finish(Backend &backend) const;

  static constexpr std::int64_t failed = -1;

 private:
  const Functor &functor_;
  const AccumulatorInfo &info_;
  std::int64_t rows_, columns_, ld_, sets_ = 1, set_stride_ = 0;
  std::vector<std::uint64_t> words_, coefficient_words_;
  std::vector<CoefficientArgument> coefficients_;
  std::vector<void *> results_;
};

}  // namespace mvr::detail
