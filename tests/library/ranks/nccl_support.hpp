// NCCL communicators whose ranks share one card, and reach each other over the loopback interface.
#pragma once

#include <mvreduce/nccl.hpp>

#include <cstdlib>
#include <stdexcept>
#include <string>

namespace test {

// This comes before any use of NCCL, which refuses two ranks of one host on one card.
inline void pose_as_a_host(int rank) {
  setenv("NCCL_HOSTID", ("rank" + std::to_string(rank)).c_str(), 1);
  setenv("NCCL_SOCKET_IFNAME", "lo", 1);
  setenv("NCCL_IB_DISABLE", "1", 1);
}

inline void check_nccl(ncclResult_t result) {
  if (result != ncclSuccess) throw std::runtime_error(ncclGetErrorString(result));
}

// Of all the ranks that mpirun has started.
ncclComm_t new_nccl_world();
// One that the tests share.
ncclComm_t nccl_world();

}  // namespace test
