#pragma once

#include <mvreduce/detail/abi/descriptor.hpp>

namespace mvr::detail {

void check_size(const char *name, std::int64_t size);

// Refuses a call that is wrong on any back end. Where its memory lies is the back end's to check.
void validate(const Functor &functor, const Call &call);
// `vectors` describes x and y.
void validate(const VectorInfo *vectors, const NumberInfo &matrix, const BlockCall &call);
void validate(const Functor &functor, const BlockCall &call);

}  // namespace mvr::detail
