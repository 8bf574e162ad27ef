// The sums of the block products, described as a functor's are, so that ranks can merge them.
#pragma once

#include <mvreduce/detail/abi/descriptor.hpp>

namespace mvr::detail {

// It has accumulators and one result, of `parts` doubles, but no vectors and no kernels.
const Functor &sum_of(int parts);

}  // namespace mvr::detail
