// The block form of any functor on the CPU: its kernel on each pair, a chunk at a time.
#pragma once

#include <mvreduce/detail/abi/descriptor.hpp>

#include <vector>

namespace mvr::cpu {

void all_pairs(const detail::Functor &functor, const detail::BlockCall &call,
               std::vector<char> &scratch);

}  // namespace mvr::cpu
