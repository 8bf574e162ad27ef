/* Reductions across GPUs, on the stream. Link libmvreduce-nccl and NCCL beside libmvreduce. */
#pragma once

#include <mvreduce/context.h>
#include <nccl.h>

#ifdef __cplusplus
extern "C" {
#endif

/* From now on a vector is the ranks' parts, one after the other in the order of the ranks, and each
 * rank gets the results for the whole. All ranks make the same reductions, with the same count and
 * mode. They are asynchronous and can be captured, as on one GPU. The communicator stays the
 * caller's, and must last until the context's calls have ended. Null ends its use. */
MVR_API mvr_status mvr_nccl_set_communicator(mvr_context *context, ncclComm_t communicator);

/* States the sum of the lower ranks' n for the calls to come, on all ranks or none. A functor that
 * uses index() must otherwise ask for it, in a second collective. -1 takes the statement back. */
MVR_API mvr_status mvr_nccl_set_first_index(mvr_context *context, int64_t first);

/* If no collective ends for so long, while one is under way or the context waits for its stream,
 * the communicator is given up and the wait fails. A new communicator starts with 600 seconds. */
MVR_API mvr_status mvr_nccl_set_timeout(mvr_context *context, double seconds);

#ifdef __cplusplus
}
#endif
