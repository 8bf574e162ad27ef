// One thread's work on a stretch of a block product's vectors. It hands the kernels contiguous
// numbers: the vectors themselves where they lie like that, and otherwise copies in its buffer.
#pragma once

#include <backends/cpu/blas/kernels.hpp>
#include <mvreduce/detail/abi/tuning.hpp>
#include <runtime/blocks/product.hpp>

namespace mvr::cpu {

// The elements in a stretch of this call, which should have at least so many stretches.
std::int64_t stretch_length(const BlockKernels &kernels, const detail::Product &call, bool in_place,
                            std::int64_t stretches = detail::tuning::cpu::enough_stretches);
// The doubles of buffer that a thread needs with k vectors y. They suffice for any n, so that
// a longer call does not allocate again.
std::int64_t buffer_doubles(std::int64_t k, bool in_place);

// Each call is one stretch of one problem.

// Adds X^H Y to the accumulators in the call's matrix. If `upper`, entries below the diagonal may
// be left out.
void add_products(const BlockKernels &kernels, const detail::Product &call, bool upper,
                  double *buffer);
// The call's alpha is 1.
void update_stretch(const BlockKernels &kernels, const detail::Update &call, double *buffer);

}  // namespace mvr::cpu
