#include <mvreduce/detail/numeric/contraction.hpp>
// What follows is compiled under it.
#include <mvreduce/detail/numeric/integers.hpp>
#include <runtime/blocks.hpp>
#include <mvreduce/detail/numeric/math.hpp>
#include <backends/cpu/blocks.hpp>
#include <mvreduce/detail/abi/cpu.hpp>
#include <backends/cpu/threads.hpp>

namespace mvr::cpu {
namespace {

using namespace detail;
using std::int64_t;

constexpr int64_t tile_side = 16;  // a window of 32 vectors is 256 KB
constexpr int64_t most_shares = 128;

// Of a tile on the diagonal of a Hermitian matrix, only the upper triangle is right.
void reduce_tile(const Functor &functor, const BlockCall &tile, bool upper,
                 std::vector<char> &scratch) {
  const Kernels &kernels = *functor.cpu;
  const VectorInfo &info = functor.vectors[0];
  const int words = functor.results[0].words;
  const auto totals_bytes = static_cast<int64_t>(kernels.totals_bytes);
  const int64_t room = static_cast<int64_t>(scratch.size()) / (tile.m * tile.k * totals_bytes);
  const int64_t windows = std::max<int64_t>(ceil_div(tile.n, window_elements), 1);
  const int64_t windows_each = ceil_div(windows, std::min(room, most_shares));
  const int64_t shares = ceil_div(windows, windows_each);
  const auto rows = [&](int64_t j) { return upper ? j + 1 : tile.m; };
  const auto totals = [&](int64_t i, int64_t j, int64_t share) {
    return &scratch[((i + j * tile.m) * shares + share) * totals_bytes];
  };
  // Each pair is a call of the functor on a batch of one.
  const auto with_pair = [&](int64_t i, int64_t j, const auto &body) {
    const BlockCall pair = panel(tile, info, words, i, j, 1, 1);
    const VectorArgument vectors[] = {pair.x, pair.y};
    body(Call{tile.n, 1, vectors, nullptr, &pair.matrix});
  };

  const double bytes =
      static_cast<double>(tile.n) * static_cast<double>(tile.m * tile.k * info.element_bytes);
  for_each_task(shares, bytes, [&](int64_t share) {
    const int64_t first = share * windows_each;
    for (int64_t window = first; window < std::min(first + windows_each, windows); ++window) {
      const Task task{0,
                      1,
                      window_elements,
                      window * window_elements,
                      std::min(tile.n, (window + 1) * window_elements),
                      window > first};
      for (int64_t j = 0; j < tile.k; ++j) {
        for (int64_t i = 0; i < rows(j); ++i) {
          with_pair(i, j,
                    [&](const Call &call) { kernels.reduce(call, task, totals(i, j, share)); });
        }
      }
    }
  });
  for (int64_t j = 0; j < tile.k; ++j) {
    for (int64_t i = 0; i < rows(j); ++i) {
      for (int64_t share = 1; share < shares; ++share)
        kernels.merge(totals(i, j, 0), totals(i, j, share), 1, 0);
      with_pair(i, j, [&](const Call &call) { kernels.finish(call, 0, 1, totals(i, j, 0)); });
    }
  }
}

constexpr int64_t axpy_rows = 256;

template <class T>
MVR_VECTORISED void update_rows(const BlockCall &call, int64_t first) {
  using Wide = decltype(math::widened(T{}));
  const int64_t length = std::min(axpy_rows, call.n - first);
  const int64_t x_inc = call.x.inc, y_inc = call.y.inc;
  for (int64_t j = 0; j < call.k; ++j) {
    T *y = reinterpret_cast<T *>(first_element(call.y, j, call.n, sizeof(T))) + first * y_inc;
    Wide sums[axpy_rows];
    for (int64_t e = 0; e < length; ++e) sums[e] = math::widened(y[e * y_inc]);
    for (int64_t i = 0; i < call.m; ++i) {
      const T *x =
          reinterpret_cast<T *>(first_element(call.x, i, call.n, sizeof(T))) + first * x_inc;
      const Wide a = static_cast<const Wide *>(call.matrix)[i + j * call.ld];
      for (int64_t e = 0; e < length; ++e) sums[e] += a * math::widened(x[e * x_inc]);
    }
    for (int64_t e = 0; e < length; ++e) y[e * y_inc] = math::to<T>(sums[e]);
  }
}

}  // namespace

void all_pairs(const Functor &functor, const BlockCall &call, std::vector<char> &scratch) {
  const int words = functor.results[0].words;
  const bool hermitian = functor.is_inner_product && is_one_set(call);
  for (int64_t j = 0; j < call.k; j += tile_side) {
    for (int64_t i = 0; i < (hermitian ? j + 1 : call.m); i += tile_side) {
      const BlockCall tile = panel(call, functor.vectors[0], words, i, j, tile_side, tile_side);
      reduce_tile(functor, tile, hermitian && i == j, scratch);
    }
  }
  if (hermitian) make_hermitian(call, words);
}

void block_axpy(const VectorInfo &info, const BlockCall &call) {
  const double bytes = static_cast<double>(call.n) * static_cast<double>(call.m) *
                       static_cast<double>(call.k) * info.element_bytes;
  with_element_type(info, [&](auto zero) {
    for_each_task(ceil_div(call.n, axpy_rows), bytes,
                  [&](int64_t i) { update_rows<decltype(zero)>(call, i * axpy_rows); });
  });
}

}  // namespace mvr::cpu
