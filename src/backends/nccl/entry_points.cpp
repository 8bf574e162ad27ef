// The C functions of <mvreduce/nccl.h>, on the NCCL that this library is linked with.
#include <mvreduce/nccl.h>
#include <backends/nccl/communicator.hpp>

// The NCCL that is loaded may be older than the header, or newer.
// NOLINTBEGIN(readability-redundant-declaration)
extern "C" __attribute__((weak)) ncclResult_t ncclCommShrink(ncclComm_t, int *, int, ncclComm_t *,
                                                             ncclConfig_t *, int);
extern "C" __attribute__((weak)) ncclResult_t ncclCommRevoke(ncclComm_t, int);
// NOLINTEND(readability-redundant-declaration)

namespace mvr::nccl {
namespace {

static_assert(success == ncclSuccess && in_progress == ncclInProgress && word_type == ncclUint64 &&
              double_type == ncclFloat64 && sum == ncclSum);

Functions linked_functions() {
  Functions nccl{};
  const auto set = [](auto *&entry, auto *function) {
    entry = reinterpret_cast<decltype(+entry)>(reinterpret_cast<void (*)()>(function));
  };
  set(nccl.count, ncclCommCount);
  set(nccl.user_rank, ncclCommUserRank);
  set(nccl.device, ncclCommCuDevice);
  set(nccl.all_reduce, ncclAllReduce);
  set(nccl.send, ncclSend);
  set(nccl.receive, ncclRecv);
  set(nccl.group_start, ncclGroupStart);
  set(nccl.group_end, ncclGroupEnd);
  set(nccl.async_error, ncclCommGetAsyncError);
  set(nccl.error_string, ncclGetErrorString);
  set(nccl.abort, ncclCommAbort);
  set(nccl.shrink, ncclCommShrink);
  set(nccl.revoke, ncclCommRevoke);
  return nccl;
}

}  // namespace
}  // namespace mvr::nccl

mvr_status mvr_nccl_set_communicator(mvr_context *context, ncclComm_t communicator) {
  return mvr::detail::set_stream_communicator(__func__, context, [communicator] {
    return mvr::nccl::make_communicator(mvr::nccl::linked_functions(), communicator);
  });
}

mvr_status mvr_nccl_set_first_index(mvr_context *context, int64_t first) {
  return mvr::detail::set_first_index(__func__, context, first);
}

mvr_status mvr_nccl_set_timeout(mvr_context *context, double seconds) {
  return mvr::detail::set_timeout(__func__, context, seconds);
}
