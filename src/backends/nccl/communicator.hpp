// The StreamCommunicator on NCCL. It reaches NCCL through a table of functions, so that the Python
// package, which links no NCCL, can use the one that the process has loaded.
#pragma once

#include <runtime/ranks/communicator.hpp>

#include <cstddef>
#include <memory>

namespace mvr::nccl {

// NCCL's functions, with its enums as int and its handles as void *.
struct Functions {
  int (*count)(void *communicator, int *ranks);
  int (*user_rank)(void *communicator, int *rank);
  int (*device)(void *communicator, int *ordinal);
  int (*all_reduce)(const void *from, void *to, std::size_t count, int type, int operation,
                    void *communicator, void *stream);
  int (*send)(const void *from, std::size_t count, int type, int peer, void *communicator,
              void *stream);
  int (*receive)(void *to, std::size_t count, int type, int peer, void *communicator, void *stream);
  int (*group_start)();
  int (*group_end)();
  int (*async_error)(void *communicator, int *error);
  const char *(*error_string)(int error);
  int (*abort)(void *communicator);
  int (*shrink)(void *communicator, int *excluded, int count, void **smaller, void *config,
                int flags);                      // null before NCCL 2.27
  int (*revoke)(void *communicator, int flags);  // null before NCCL 2.28.7
};

// The values of ncclSuccess, ncclInProgress, ncclUint64, ncclFloat64, ncclSum and
// NCCL_SHRINK_ABORT.
inline constexpr int success = 0, in_progress = 7, word_type = 5, double_type = 8, sum = 0,
                     shrink_abort = 1;

// It uses `communicator`, an ncclComm_t, and does not own it.
std::unique_ptr<detail::StreamCommunicator> make_communicator(const Functions &nccl,
                                                              void *communicator);

}  // namespace mvr::nccl
