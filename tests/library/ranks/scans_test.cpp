// Scans whose rows are spread over the ranks.
#include "fixture.hpp"

namespace test {
namespace {

// The scan of one row, element by element.
template <class Operator>
std::vector<int64_t> scanned(std::vector<int64_t> row, int flags, const Operator &combine) {
  int64_t running = 0;
  for (std::size_t step = 0; step < row.size(); ++step) {
    int64_t &x = row[(flags & MVR_SCAN_BACKWARD) != 0 ? row.size() - 1 - step : step];
    const int64_t next = combine(running, x);
    x = (flags & MVR_SCAN_EXCLUSIVE) != 0 ? running : next;
    running = next;
  }
  return row;
}

TEST_P(Ranks, ScansRunThroughAllTheRanksInOrder) {
  struct Shape {
    int64_t scale, shrink, rows;  // a row is n * scale / shrink long
    bool is_interleaved;
  };
  for (const auto &[scale, shrink, rows, is_interleaved] : {Shape{1, 1, 3, false},
                                                            {1, 1, 20, true},
                                                            {1, 30, 70, false},
                                                            {1, 1000, 300, false},
                                                            {40, 1, 1, false}}) {
    const int64_t whole = n * scale / shrink, begin = first * scale / shrink;
    const int64_t own = (first + length) * scale / shrink - begin;
    const int64_t inc = is_interleaved ? rows : 1, stride = is_interleaved ? 1 : whole;
    std::vector<int64_t> values(rows * whole);
    for (int64_t &value : values) value = random_between(0, 400) == 0 ? random_between(-9, 9) : 0;
    const auto x = array(values), sums = array(values);
    const auto part = [&, rows = rows](const Array<int64_t> &of) {
      return mvr::Vectors{of.data() + begin * inc, own, rows, inc, stride};
    };
    for (int flags = 0; flags < 4; ++flags) {
      const auto filled = array(values);
      mvr::scan_sum(context(), part(x), part(sums), flags);
      mvr::fill_forward(context(), part(filled), part(filled), flags);
      const std::vector<int64_t> got_sums = sums.values(), got_filled = filled.values();
      int64_t wrong = 0;
      for (int64_t v = 0; v < rows; ++v) {
        std::vector<int64_t> row(whole);
        for (int64_t i = 0; i < whole; ++i) row[i] = values[v * stride + i * inc];
        const auto summed = scanned(row, flags, std::plus<>());
        const auto last = scanned(row, flags, [](int64_t a, int64_t b) { return b != 0 ? b : a; });
        for (int64_t i = begin; i < begin + own; ++i) {
          const int64_t at = v * stride + i * inc;
          wrong += got_sums[at] != summed[i] || got_filled[at] != last[i] ? 1 : 0;
        }
      }
      EXPECT_EQ(wrong, 0) << rows << " rows, flags " << flags;
    }
  }
}

TEST_P(Ranks, AScanCarriesComplexValuesInDouble) {
  const auto x = array<C>({{rank == 0 ? 0x1p25F : 1, 1}, {rank == ranks - 1 ? -0x1p25F : 1, 1}});
  mvr::scan_sum(context(), x.batch(), x.batch());
  if (is_last()) {
    EXPECT_EQ(x.at(1), C(2.0F * ranks - 2, 2.0F * ranks));
  }
}

TEST_P(Ranks, AScanThatOneRankRefusesFailsOnAll) {
  const auto x = array<double>({1});
  const mvr_status status = mvr_scan_sum_d(context().get(), 1, is_last() ? nullptr : x.data(), 1, 1,
                                           x.data(), 1, 1, 1, MVR_SCAN_BACKWARD);
  EXPECT_EQ(status != MVR_SUCCESS ? status : mvr_synchronize(context().get()),
            is_last() ? MVR_INVALID_ARGUMENT : MVR_RUNTIME_ERROR);
  expect_a_sound_sum();
}

}  // namespace
}  // namespace test
