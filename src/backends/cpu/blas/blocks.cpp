// Cuts a block product into tasks in such a way that its bits do not depend on the threads.
#include <mvreduce/detail/numeric/contraction.hpp>
// What follows is compiled under it.
#include <backends/cpu/blas/blocks.hpp>
#include <backends/cpu/blas/stretches.hpp>
#include <backends/cpu/threads.hpp>
#include <mvreduce/detail/numeric/reducers.hpp>

namespace mvr::cpu {
namespace {

using namespace detail;
using std::int64_t;
namespace tuned = tuning::cpu;

const BlockKernels &kernels_for(const Product &call, bool reproducible) {
  return reproducible ? reproducible_kernels(call.parts())
                      : fast_kernels(call.parts(), call.in_float());
}

// What for_each_task() takes as the size of the work. A tile uses each load several times.
double bytes_of(const Product &call) {
  return static_cast<double>(call.n) * static_cast<double>(call.batch) * call.x.bytes() *
         static_cast<double>((call.m() + 1) * ceil_div(call.k(), 4));
}

// `parts` holds one matrix of accumulators after another, and their merged sums go to column j.
template <class Sum>
void merge_column(double *parts, int64_t count, const Product &call, int64_t j,
                  bool keeps_accumulators) {
  const int64_t rows = call.m() * call.parts();
  Sum *sums = reinterpret_cast<Sum *>(parts) + j * rows;
  for (int64_t part = 1; part < count; ++part) {
    for (int64_t i = 0; i < rows; ++i) sums[i].merge(sums[i + part * rows * call.k()]);
  }
  void *column = call.matrix.from(0, j).data;
  if (keeps_accumulators) {
    std::memcpy(column, sums, rows * sizeof(Sum));
    return;
  }
  for (int64_t i = 0; i < rows; ++i)
    static_cast<double *>(column)[i] = math::canonical(sums[i].value());
}

}  // namespace

double *GrowingBuffer::at_least(int64_t doubles) {
  if (doubles > doubles_) {
    lines_.reset(new Line[ceil_div(doubles, 8)]);  // NOLINT(modernize-make-unique): not zeroed
    doubles_ = doubles;
  }
  return reinterpret_cast<double *>(lines_.get());
}

// Calls add(problem, first, accumulators, buffer) for each stretch of `length` elements, and writes
// the sums to the call's matrix. A task takes a part of the stretches, and has its own
// accumulators.
template <class Add>
void Blocks::sum_stretches(const Product &call, int64_t length, Summing summing, const Add &add) {
  const bool is_binned = summing.mode == Mode::reproducible;
  const int64_t words = call.parts() * (is_binned ? int64_t{sizeof(reducers::BinnedSum)} / 8 : 1);
  const int64_t sums = call.m() * call.k() * call.parts(),
                matrix_words = call.m() * call.k() * words;
  const int64_t room = std::max<int64_t>(tuned::max_partial_words / matrix_words, 1);
  const int64_t stretches = std::max<int64_t>(ceil_div(call.n, length), 1);
  const int64_t each = ceil_div(stretches, std::min(room, tuned::max_tile_tasks));
  const int64_t parts = ceil_div(stretches, each), maximum = std::min(room / parts, call.batch);
  double *const partials = partials_.at_least(maximum * parts * matrix_words);
  const int64_t own_doubles = buffer_doubles(call.k(), false);
  double *const buffers = workers_.at_least(max_workers() * own_doubles);

  for (int64_t first = 0; first < call.batch; first += maximum) {
    const Product some = call.problems(first, maximum);
    for_each_task_of_worker(some.batch * parts, bytes_of(some), [&](int64_t task, int worker) {
      double *own = partials + task * matrix_words;
      if (is_binned) {
        std::uninitialized_default_construct_n(reinterpret_cast<reducers::BinnedSum *>(own), sums);
      } else {
        std::fill_n(own, sums, 0);
      }
      const int64_t begin = task % parts * each * length;
      for (int64_t e = begin; e < std::min(call.n, begin + each * length); e += length)
        add(first + task / parts, e, Matrix{own, words, call.m(), 0},
            buffers + worker * own_doubles);
    });
    const auto merge =
        is_binned ? merge_column<reducers::BinnedSum> : merge_column<reducers::PlainSum>;
    for_each_task(some.batch * call.k(), 8 * static_cast<double>(some.batch * parts * matrix_words),
                  [&](int64_t task) {
                    const int64_t problem = task / call.k();
                    merge(partials + problem * parts * matrix_words, parts,
                          some.problems(problem, 1), task % call.k(), summing.keeps_accumulators);
                  });
  }
}

void Blocks::inner_products(const Product &call, Summing summing) {
  const bool is_plain = summing.mode == Mode::plain, hermitian = is_plain && call.is_one_set();
  const BlockKernels &kernels = kernels_for(call, !is_plain);
  const int64_t side = is_plain ? tuned::panel_vectors : tuned::panel_vectors / 2;
  const int64_t rows = side * side / std::min(call.k(), side);
  for (int64_t j = 0; j < call.k(); j += side) {
    for (int64_t i = 0; i < (hermitian ? j + 1 : call.m()); i += rows) {
      const Product panel = call.panel(i, j, rows, side);
      const int64_t length = stretch_length(kernels, panel, false);
      sum_stretches(panel, length, summing,
                    [&](int64_t problem, int64_t first, const Matrix &sums, double *buffer) {
                      Product stretch = panel.problems(problem, 1).stretch(first, length);
                      stretch.matrix = sums;
                      add_products(kernels, stretch, hermitian && i == j, buffer);
                    });
    }
  }
  if (hermitian) make_hermitian(call);
}

Update Blocks::with_scaled_matrix(const Update &call) {
  const DefaultFloatingPoint environment;
  if (call.alpha == math::Z{1, 0} || call.m() == 0) return call;
  const int64_t matrices = call.matrix.batch_stride == 0 ? 1 : call.batch;
  const int64_t entries = call.m() * call.k();
  Update scaled = call;
  scaled.alpha = {1, 0};
  scaled.matrix = {matrices_.at_least(matrices * entries * call.parts()), call.parts(), call.m(),
                   matrices > 1 ? entries : 0};
  for (int64_t column = 0; column < matrices * call.k(); ++column) {
    const void *from = call.matrix.from(0, column % call.k(), column / call.k()).data;
    void *to = scaled.matrix.from(0, column).data;
    for (int64_t i = 0; i < call.m(); ++i) {
      if (call.parts() == 2) {
        static_cast<math::Z *>(to)[i] = call.alpha * static_cast<const math::Z *>(from)[i];
      } else {
        static_cast<double *>(to)[i] = call.alpha.re * static_cast<const double *>(from)[i];
      }
    }
  }
  return scaled;
}

void Blocks::update(const Update &given, bool in_order) {
  const Update call = with_scaled_matrix(given);
  const BlockKernels &kernels = kernels_for(call, in_order);
  // The cut does not change an update's bits, so fewer threads may have longer stretches.
  const int64_t enough =
      std::min(tuned::enough_stretches, tuned::stretches_per_worker * max_workers());
  const int64_t length = stretch_length(kernels, call, call.in_place, enough);
  const int64_t own_doubles = buffer_doubles(call.k(), call.in_place);
  double *const buffers = workers_.at_least(max_workers() * own_doubles);
  const int64_t stretches = ceil_div(call.n, length);
  for_each_task_of_worker(call.batch * stretches, bytes_of(call), [&](int64_t task, int worker) {
    const Product stretch =
        call.problems(task / stretches, 1).stretch(task % stretches * length, length);
    update_stretch(kernels, call.on(stretch), buffers + worker * own_doubles);
  });
}

// Each stretch of X is still in cache when its inner products are taken.
void Blocks::gram_schmidt(const Update &given, const Matrix &sums, Summing summing) {
  const Update step = with_scaled_matrix(given);
  const BlockKernels &kernels = kernels_for(step, summing.mode == Mode::reproducible);
  const int64_t cached = tuned::thread_cache_bytes / 2 / step.x.bytes() / (step.m() + 1);
  const int64_t length = std::min(round_up(std::max<int64_t>(cached, 1), granule_bytes / 4),
                                  stretch_length(kernels, step, false));
  Product whole{step.n, step.batch, step.x, step.y, sums};
  ++whole.x.count;  // the last row of the sums is y's own
  sum_stretches(whole, length, summing,
                [&](int64_t problem, int64_t first, const Matrix &own, double *buffer) {
                  const Product part = step.problems(problem, 1).stretch(first, length);
                  update_stretch(kernels, step.on(part), buffer);
                  add_products(kernels, {part.n, 1, part.x, part.y, own}, false, buffer);
                  add_products(kernels, {part.n, 1, part.y, part.y, own.from(step.m(), 0)}, false,
                               buffer);
                });
}

}  // namespace mvr::cpu
