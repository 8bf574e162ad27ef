#include <mvreduce/block_axpy.h>
#include <runtime/blocks.hpp>
#include <runtime/checks/validate.hpp>
#include <runtime/context.hpp>
#include <runtime/errors.hpp>
#include <runtime/sites/runs.hpp>

namespace {

using namespace mvr::detail;

template <class Element>
mvr_status block_axpy(const char *function, mvr_context *context, const BlockCall &call) {
  return guarded(function, [&] {
    static constexpr VectorInfo vectors[] = {{"x", sizeof(Element), alignof(Element), false},
                                             {"y", sizeof(Element), alignof(Element), true}};
    refuse_runs(context);
    const mvr_context &state = checked(context);
    const int words = words_of_number(vectors[0]);
    validate(vectors, {"a", words}, call);
    if (call.n == 0 || call.m == 0 || call.k == 0) return;
    state.backend->check_vectors("x", call.x, call.m);
    state.backend->check_vectors("y", call.y, call.k);
    for (std::int64_t i = 0; i < call.m; i += panel_side) {
      const BlockCall rows = panel(call, vectors[0], words, i, 0, panel_side, call.k);
      state.backend->block_axpy(vectors[0], rows, state.reproducible);
    }
  });
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define MVR_DEFINE_BLOCK_AXPY(variant, Element, Number)                                       \
  mvr_status mvr_block_axpy_##variant(mvr_context *context, int64_t n, const Number *a,       \
                                      int64_t ld, const Element *x, int64_t x_inc,            \
                                      int64_t x_stride, int64_t m, Element *y, int64_t y_inc, \
                                      int64_t y_stride, int64_t k) {                          \
    return block_axpy<Element>(__func__, context,                                             \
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
        __func__, context,                                                                    \
        {n, m, k, listed(x, x_inc), listed(y, y_inc), const_cast<Number *>(a), ld});          \
  }
// NOLINTEND(bugprone-macro-parentheses)

MVR_DEFINE_BLOCK_AXPY(s, float, double)
MVR_DEFINE_BLOCK_AXPY(d, double, double)
MVR_DEFINE_BLOCK_AXPY(c, mvr_c, mvr_z)
MVR_DEFINE_BLOCK_AXPY(z, mvr_z, mvr_z)
