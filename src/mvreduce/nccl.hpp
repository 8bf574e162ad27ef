// Reductions across GPUs, in C++. <mvreduce/nccl.h> says what these do.
#pragma once

#include <mvreduce/nccl.h>
#include <mvreduce/context.hpp>

#include <cstdint>

namespace mvr::nccl {

inline void set_communicator(const Context &context, ncclComm_t communicator) {
  detail::check(mvr_nccl_set_communicator(context.get(), communicator));
}

inline void set_first_index(const Context &context, std::int64_t first) {
  detail::check(mvr_nccl_set_first_index(context.get(), first));
}

inline void set_timeout(const Context &context, double seconds) {
  detail::check(mvr_nccl_set_timeout(context.get(), seconds));
}

}  // namespace mvr::nccl
