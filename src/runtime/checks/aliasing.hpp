// Refuses a call that writes where it also reads or writes something else, unless the outcome is
// the same in any order of work. The call's pointers and steps have been checked, and it has
// vectors.
#pragma once

#include <mvreduce/detail/abi/descriptor.hpp>
#include <runtime/checks/footprint.hpp>

namespace mvr::detail {

// `vector_ranges` holds the range() of each vector argument, unless n is 0.
void check_aliasing(const Functor &functor, const Call &call, const AddressRange *vector_ranges);
// `vectors` describes x and y. The matrix is written unless y is.
void check_aliasing(const VectorInfo *vectors, const NumberInfo &matrix, const BlockCall &call);

}  // namespace mvr::detail
