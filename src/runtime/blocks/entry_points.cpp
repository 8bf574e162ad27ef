// The C functions of <mvreduce/blocks.h> and <mvreduce/block_axpy.h>.
#include <mvreduce/block_axpy.h>
#include <runtime/blocks/sums.hpp>
#include <runtime/checks/products.hpp>
#include <runtime/checks/validate.hpp>
#include <runtime/context.hpp>
#include <runtime/errors.hpp>
#include <runtime/floating_point.hpp>
#include <runtime/ranks/windows.hpp>
#include <runtime/sites/runs.hpp>

namespace mvr::detail {
namespace {

using std::int64_t;

// Uses up the runs and the window that were set for the next call, and refuses them.
void refuse_settings(mvr_context *context) {
  const bool has_window = take_window(context).has_value();
  if (take_runs(context)) refuse_any_runs();
  if (has_window) refuse_any_window();
}

void check_memory(const Backend &backend, const Product &call) {
  for (const auto &[name, side] : {std::pair{"x", &call.x}, std::pair{"y", &call.y}}) {
    if (call.n == 0 || side->count == 0) continue;
    for (int64_t p = 0; p < (side->vectors.listed ? call.batch : 1); ++p)
      backend.check_vectors(name, side->of_problem(p), side->count);
  }
}

void run_update(const mvr_context &context, Update call) {
  if (call.n == 0 || call.k() == 0 || call.batch == 0) return;
  {
    const DefaultFloatingPoint environment;
    if (call.alpha == math::Z{0, 0}) call.x.count = 0;
    if (call.m() == 0 && call.beta == math::Z{1, 0}) return;
  }
  check_memory(*context.backend, call);
  if (call.m() > 0) context.backend->check_numbers("a", call.matrix.data);
  for (int64_t i = 0; i == 0 || i < call.m(); i += panel_side, call.beta = {1, 0})
    context.backend->update(call.on(call.panel(i, 0, panel_side, call.k())), context.reproducible);
}

// The size of a call's matrices of sums, which the ranks must agree on even if it is to be refused.
struct SumsShape {
  int parts;
  int64_t rows, columns, batch;
};

SumsShape shape_of(const mvr_block *x, const mvr_block *y, int64_t extra_rows, int64_t batch) {
  const auto size = [](const mvr_block *block) {
    return block != nullptr ? std::min(block->count, int64_t{1} << 56) : -1;
  };
  const bool is_complex =
      y != nullptr && (y->storage == MVR_STORAGE_C || y->storage == MVR_STORAGE_Z);
  return {is_complex ? 2 : 1, size(x) + extra_rows, size(y), batch};
}

// Calls sum(matrix, summing), which checks the call and fills the matrix. With a communicator that
// is a matrix of this rank's accumulators, and the result is written once they have been merged.
// A window is one of the batch of problems.
template <class Sum>
void reduce(const char *function, mvr_context *context, const SumsShape &shape, int64_t n,
            const mvr_matrix *result, std::optional<Window> window, const Sum &sum) {
  const mvr_context &state = checked(context);
  const Functor &functor = sum_of(shape.parts);
  const Mode mode = mode_of(state, functor);
  std::exception_ptr refusal;
  attempt(refusal, [&] { refuse_settings(context); });
  if (window)
    *window = {window->first, shape.batch, window->total,
               saturated_product(shape.rows, shape.columns)};
  check_jointly(state, [&] {
    if (refusal) std::rethrow_exception(refusal);
    if (window) check_window(state, *window);
  });
  if (!state.ranks) return sum(nullptr, Summing{mode, false});

  const int64_t batch = window ? window->total : shape.batch;
  const Ranks::Admission admission =
      state.admit({function,
                   functor,
                   n,
                   {"the result's rows", shape.rows},
                   {"y's count times the batch", saturated_product(shape.columns, batch)},
                   window});
  if (admission.accumulators() == 0) return sum(nullptr, Summing{mode, false});
  state.ranks->reduce(admission, functor, [&](void *accumulators) -> Delivery {
    if (window) {
      check_result(result, shape.parts, shape.rows, shape.columns, batch);
      state.backend->check_results("result", result->data);
    }
    const Matrix own{accumulators, functor.accumulator(mode).bytes / 8, shape.rows,
                     shape.rows * shape.columns};
    sum(&own, Summing{mode, true});
    return {nullptr, &result->data,
            Placement::of(shape.rows, shape.columns, result->ld, batch, result->batch_stride)};
  });
}

template <class Element>
mvr_status block_axpy(const char *function, mvr_context *context, mvr_storage storage,
                      const BlockCall &call) {
  return guarded(function, [&] {
    static constexpr VectorInfo vectors[] = {{"x", sizeof(Element), alignof(Element), false},
                                             {"y", sizeof(Element), alignof(Element), true}};
    refuse_settings(context);
    const mvr_context &state = checked(context);
    const int parts = info_of(storage).parts;
    validate(vectors, {"a", parts}, call);
    if (call.m == 0 || call.k == 0) return;
    const Side x(storage, call.x, call.n, call.m), y(storage, call.y, call.n, call.k);
    run_update(state, {{call.n, 1, x, y, {call.matrix, parts, call.ld, 0}}, {1, 0}, {1, 0}, false});
  });
}

}  // namespace
}  // namespace mvr::detail

using namespace mvr::detail;

mvr_status mvr_block_products(mvr_context *context, int64_t n, const mvr_block *x,
                              const mvr_block *y, const mvr_matrix *result, int64_t batch) {
  const char *function = __func__;
  return guarded(function, [&] {
    reduce(function, context, shape_of(x, y, 0, batch), n, result, take_window(context),
           [&](const Matrix *accumulators, Summing summing) {
             Product call = checked_products(n, x, y, result, batch);
             if (call.m() == 0 || call.k() == 0 || batch == 0) return;
             check_memory(*context->backend, call);
             context->backend->check_results("result", call.matrix.data);
             if (accumulators != nullptr) call.matrix = *accumulators;
             context->backend->inner_products(call, summing);
           });
  });
}

mvr_status mvr_block_update(mvr_context *context, int64_t n, mvr_z alpha, const mvr_block *x,
                            const mvr_matrix *a, mvr_z beta, const mvr_block *y, int64_t batch) {
  return guarded(__func__, [&] {
    refuse_settings(context);
    const mvr_context &state = checked(context);
    run_update(state, checked_update(n, {alpha.re, alpha.im}, x, a, {beta.re, beta.im}, y, batch));
  });
}

mvr_status mvr_gram_schmidt(mvr_context *context, int64_t n, const mvr_block *x,
                            const mvr_matrix *a, const mvr_block *y, const mvr_matrix *result,
                            int64_t batch) {
  const char *function = __func__;
  return guarded(function, [&] {
    reduce(function, context, shape_of(x, y, 1, batch), n, result, std::nullopt,
           [&](const Matrix *accumulators, Summing summing) {
             const Update step = checked_update(n, {-1, 0}, x, a, {1, 0}, y, batch);
             const Matrix sums = checked_gram_schmidt(step, result);
             if (batch == 0) return;
             Backend &backend = *context->backend;
             check_memory(backend, step);
             if (n > 0 && step.m() > 0) backend.check_numbers("a", step.matrix.data);
             backend.check_results("result", sums.data);
             backend.gram_schmidt(step, accumulators != nullptr ? *accumulators : sums, summing);
           });
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define MVR_DEFINE_BLOCK_AXPY(variant, storage, Element, Number)                              \
  mvr_status mvr_block_axpy_##variant(mvr_context *context, int64_t n, const Number *a,       \
                                      int64_t ld, const Element *x, int64_t x_inc,            \
                                      int64_t x_stride, int64_t m, Element *y, int64_t y_inc, \
                                      int64_t y_stride, int64_t k) {                          \
    return block_axpy<Element>(__func__, context, storage,                                    \
                               {n,                                                            \
                                m,                                                            \
                                k,                                                            \
                                {x, x_inc, x_stride, false},                                  \
                                {y, y_inc, y_stride, false},                                  \
                                const_cast<Number *>(a),                                      \
                                ld});                                                         \
  }                                                                                           \
  mvr_status mvr_block_axpy_##variant##_list(                                                 \
      mvr_context *context, int64_t n, const Number *a, int64_t ld, const Element *const *x,  \
      int64_t x_inc, int64_t m, Element *const *y, int64_t y_inc, int64_t k) {                \
    return block_axpy<Element>(                                                               \
        __func__, context, storage,                                                           \
        {n, m, k, listed(x, x_inc), listed(y, y_inc), const_cast<Number *>(a), ld});          \
  }
// NOLINTEND(bugprone-macro-parentheses)

MVR_DEFINE_BLOCK_AXPY(s, MVR_STORAGE_S, float, double)
MVR_DEFINE_BLOCK_AXPY(d, MVR_STORAGE_D, double, double)
MVR_DEFINE_BLOCK_AXPY(c, MVR_STORAGE_C, mvr_c, mvr_z)
MVR_DEFINE_BLOCK_AXPY(z, MVR_STORAGE_Z, mvr_z, mvr_z)
