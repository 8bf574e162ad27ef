#include <mvreduce/detail/numeric/contraction.hpp>
// What follows is compiled under it.
#include <backends/cpu/blocks.hpp>
#include <backends/cpu/threads.hpp>
#include <mvreduce/detail/abi/cpu.hpp>
#include <mvreduce/detail/cpu/vectorised.hpp>
#include <mvreduce/detail/numeric/integers.hpp>
#include <mvreduce/detail/numeric/math.hpp>
#include <runtime/blocks.hpp>

namespace mvr::cpu {
namespace {

using namespace detail;
using std::int64_t;

using tuning::cpu::axpy_rows, tuning::cpu::tile_side;

// Of a tile on the diagonal of a Hermitian matrix, only the upper triangle is right.
void reduce_tile(const Functor &functor, const BlockCall &tile, bool upper,
                 std::vector<char> &scratch) {
  const Kernel &kernel = *find(functor.cpu_kernels, {Mode::plain, Form::strided});
  const AccumulatorInfo &plain = functor.accumulator(Mode::plain);
  const VectorInfo &info = functor.vectors[0];
  const int words = functor.results[0].words;
  const int64_t accumulator_bytes = plain.bytes;
  const int64_t capacity =
      static_cast<int64_t>(scratch.size()) / (tile.m * tile.k * accumulator_bytes);
  const int64_t chunks = std::max<int64_t>(ceil_div(tile.n, chunk_elements), 1);
  const int64_t chunks_each = ceil_div(chunks, std::min(capacity, tuning::cpu::most_tile_tasks));
  const int64_t parts = ceil_div(chunks, chunks_each);
  const auto rows = [&](int64_t j) { return upper ? j + 1 : tile.m; };
  const auto accumulator = [&](int64_t i, int64_t j, int64_t part) {
    return &scratch[((i + j * tile.m) * parts + part) * accumulator_bytes];
  };
  // Each pair is a call of the functor on a batch of one.
  const auto with_pair = [&](int64_t i, int64_t j, const auto &body) {
    const BlockCall pair = panel(tile, info, words, i, j, 1, 1);
    const VectorArgument vectors[] = {pair.x, pair.y};
    body(Call{tile.n, 1, vectors, nullptr, &pair.matrix});
  };

  const double bytes =
      static_cast<double>(tile.n) * static_cast<double>(tile.m * tile.k * info.element_bytes);
  for_each_task(parts, bytes, [&](int64_t part) {
    const int64_t first = part * chunks_each;
    for (int64_t chunk = first; chunk < std::min(first + chunks_each, chunks); ++chunk) {
      const Task task{0,
                      1,
                      chunk_elements,
                      chunk * chunk_elements,
                      std::min(tile.n, (chunk + 1) * chunk_elements),
                      chunk > first};
      for (int64_t j = 0; j < tile.k; ++j) {
        for (int64_t i = 0; i < rows(j); ++i) {
          with_pair(i, j,
                    [&](const Call &call) { kernel.run(call, task, accumulator(i, j, part)); });
        }
      }
    }
  });
  const DefaultFloatingPoint environment;
  for (int64_t j = 0; j < tile.k; ++j) {
    for (int64_t i = 0; i < rows(j); ++i) {
      for (int64_t part = 1; part < parts; ++part)
        plain.merge(accumulator(i, j, 0), accumulator(i, j, part), 1, 0);
      with_pair(i, j, [&](const Call &call) { plain.finalise(call, 0, 1, accumulator(i, j, 0)); });
    }
  }
}

template <class T>
MVR_VECTORISED void update_rows(const BlockCall &call, int64_t first) {
  using Number = decltype(math::widened(T{}));
  const int64_t length = std::min(axpy_rows, call.n - first);
  const int64_t x_inc = call.x.inc, y_inc = call.y.inc;
  for (int64_t j = 0; j < call.k; ++j) {
    T *y = reinterpret_cast<T *>(first_element(call.y, j, call.n, sizeof(T))) + first * y_inc;
    Number sums[axpy_rows];
    for (int64_t e = 0; e < length; ++e) sums[e] = math::widened(y[e * y_inc]);
    for (int64_t i = 0; i < call.m; ++i) {
      const T *x =
          reinterpret_cast<T *>(first_element(call.x, i, call.n, sizeof(T))) + first * x_inc;
      const Number a = static_cast<const Number *>(call.matrix)[i + j * call.ld];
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
