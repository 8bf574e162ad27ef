// Checks the arguments of <mvreduce/blocks.h>, and gives them in the form that back ends take.
#pragma once

#include <runtime/blocks/product.hpp>

namespace mvr::detail {

Product checked_products(std::int64_t n, const mvr_block *x, const mvr_block *y,
                         const mvr_matrix *result, std::int64_t batch);
Update checked_update(std::int64_t n, math::Z alpha, const mvr_block *x, const mvr_matrix *a,
                      math::Z beta, const mvr_block *y, std::int64_t batch);
// The matrices of a whole batch, of which the call has only a window.
void check_result(const mvr_matrix *result, int parts, std::int64_t rows, std::int64_t columns,
                  std::int64_t batch);
// What a Gram-Schmidt step asks beyond its update.
Matrix checked_gram_schmidt(const Update &step, const mvr_matrix *result);

}  // namespace mvr::detail
