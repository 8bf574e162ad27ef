// Refuses a call that writes where it also reads or writes something else, unless the outcome is
// the same in any order of work. The call's pointers and steps have been checked, and it has
// vectors.
#pragma once

#include <mvreduce/detail/abi/descriptor.hpp>

namespace mvr::detail {

void check_aliasing(const Functor &functor, const Call &call);
// `vectors` describes x and y. The matrix is written unless y is.
void check_aliasing(const VectorInfo *vectors, const NumberInfo &matrix, const BlockCall &call);

}  // namespace mvr::detail
