#include <runtime/floating_point.hpp>
#include <runtime/host_accumulators.hpp>
#include <runtime/liveness.hpp>

#include <algorithm>
#include <cstdlib>
#include <new>

namespace mvr::detail {
namespace {

using std::int64_t;
using std::uint64_t;

int64_t words_of(const AccumulatorInfo &info, int64_t rows, int64_t columns) {
  const int64_t each = info.bytes / 8;
  if (rows > (int64_t{1} << 48) / each / columns) throw std::bad_alloc();
  return rows * columns * each;
}

}  // namespace

HostAccumulators::HostAccumulators(const Functor &functor, Mode mode, int64_t rows, int64_t columns,
                                   int64_t ld)
    : functor_(functor),
      info_(functor.accumulator(mode)),
      rows_(rows),
      columns_(columns),
      ld_(std::max(ld, rows)),
      words_(1 + words_of(info_, rows, columns)) {}

void *HostAccumulators::at(int64_t vector) { return &words_[1 + words_of(info_, vector, 1)]; }

void HostAccumulators::merge(const uint64_t *earlier, uint64_t *later, uint64_t *spare) const {
  const auto before = static_cast<int64_t>(earlier[0]), after = static_cast<int64_t>(later[0]);
  if (before == failed || after == failed) {
    later[0] = failed;
    return;
  }
  std::copy_n(later, words_.size(), spare);
  std::copy_n(earlier, words_.size(), later);
  later[0] = before + after;
  const DefaultFloatingPoint environment;
  info_.merge(later + 1, spare + 1, rows_ * columns_, before);
}

void HostAccumulators::remember(Backend &backend, const Call &call) {
  words_[0] = call.length();
  results_.assign(call.results, call.results + functor_.results.size);
  if (!functor_.finalises_with_coefficients) return;
  coefficient_words_.resize(2 * rows_ * functor_.coefficients.size);
  for (int i = 0; i < functor_.coefficients.size; ++i) {
    const int words = functor_.coefficients[i].words;
    const int64_t stride = call.coefficients[i].stride, bytes = int64_t{8} * words;
    const int64_t values = stride == 0 ? 1 : rows_, before = stride < 0 ? values - 1 : 0;
    uint64_t *kept = &coefficient_words_[2 * rows_ * i];
    backend.copy({kept, bytes, call.coefficients[i].from(before, words).data,
                  (values > 1 ? std::abs(stride) : 1) * bytes, bytes, values});
    coefficients_.push_back({kept + before * words, std::clamp<int64_t>(stride, -1, 1)});
  }
}

void HostAccumulators::finish(Backend &backend) const {
  const int64_t count = rows_ * columns_;
  std::vector<uint64_t> values[max_operands];
  void *arrays[max_operands];
  for (int i = 0; i < functor_.results.size; ++i) {
    values[i].resize(count * functor_.results[i].words);
    arrays[i] = values[i].data();
  }
  const DefaultFloatingPoint environment;
  const Call call{length(), count, nullptr, coefficients_.data(), arrays};
  // A functor that has only_if has no block form, so a run that is not all of them is of one
  // column.
  for_each_live_run(functor_, call, 0, count, [&](int64_t first, int64_t live) {
    info_.finalise(call, first, live, &words_[1 + words_of(info_, first, 1)]);
    for (int i = 0; i < functor_.results.size; ++i) {
      const int64_t bytes = int64_t{8} * functor_.results[i].words, run = live / columns_ * bytes;
      const int64_t columns = columns_ / sets_;
      for (int64_t set = 0; set < sets_; ++set) {
        backend.copy({static_cast<char *>(results_[i]) + (first + set * set_stride_) * bytes,
                      ld_ * bytes,
                      static_cast<char *>(arrays[i]) + first * bytes + set * columns * run, run,
                      run, columns});
      }
    }
  });
}

}  // namespace mvr::detail
