// The block forms on the CPU. Both work through rows in stretches that stay in cache.
#pragma once

#include <mvreduce/detail/abi/descriptor.hpp>

#include <vector>

namespace mvr::cpu {

void all_pairs(const detail::Functor &functor, const detail::BlockCall &call,
               std::vector<char> &scratch);
void block_axpy(const detail::VectorInfo &info, const detail::BlockCall &call);

}  // namespace mvr::cpu
