/* y_j += the sum over i of a[i + j * ld] x_i, for m vectors x and k vectors y.
 *
 * `a` is laid out as block_dotc leaves its result. No y may overlap an x. */
#pragma once

#include <mvreduce/context.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define MVR_DECLARE_BLOCK_AXPY(variant, Element, Number)                                        \
  MVR_API mvr_status mvr_block_axpy_##variant(mvr_context *context, int64_t n, const Number *a, \
                                              int64_t ld, const Element *x, int64_t x_inc,      \
                                              int64_t x_stride, int64_t m, Element *y,          \
                                              int64_t y_inc, int64_t y_stride, int64_t k);      \
  MVR_API mvr_status mvr_block_axpy_##variant##_list(                                           \
      mvr_context *context, int64_t n, const Number *a, int64_t ld, const Element *const *x,    \
      int64_t x_inc, int64_t m, Element *const *y, int64_t y_inc, int64_t k);
/* NOLINTEND(bugprone-macro-parentheses) */

MVR_DECLARE_BLOCK_AXPY(s, float, double)
MVR_DECLARE_BLOCK_AXPY(d, double, double)
MVR_DECLARE_BLOCK_AXPY(c, mvr_c, mvr_z)
MVR_DECLARE_BLOCK_AXPY(z, mvr_z, mvr_z)
#undef MVR_DECLARE_BLOCK_AXPY

#ifdef __cplusplus
}
#endif
