// Finishes a reduction in the same launch: the last block of a vector to retire merges the rest.
#pragma once

#include <mvreduce/cuda/block.cuh>
#include <mvreduce/cuda/packs.cuh>

#include <cuda/atomic>

namespace mvr::cuda {

// True in all threads of the last of `blocks` blocks to take a ticket, which resets the counter.
__device__ __forceinline__ bool takes_last_ticket(unsigned &counter, unsigned blocks) {
  // The barriers extend thread 0's release to every thread's stores, and its acquire to their
  // loads.
  __syncthreads();
  bool last = false;
  if (threadIdx.x == 0) {
    const ::cuda::atomic_ref<unsigned, ::cuda::thread_scope_device> tickets(counter);
    last = tickets.fetch_add(1, ::cuda::memory_order_acq_rel) == blocks - 1;
    if (last) tickets.store(0, ::cuda::memory_order_relaxed);
  }
  return __syncthreads_or(last) != 0;
}

template <class Totals>
inline constexpr int partials_in_flight = sizeof(Totals) <= 32    ? 128 / sizeof(Totals)
                                          : sizeof(Totals) <= 160 ? 160 / sizeof(Totals)
                                                                  : 1;

// A lane's part of a vector's partial results, merged in an order that is fixed by the launch.
template <bool Ordered, class Totals>
__device__ __forceinline__ Totals merge_partials(const Words<Totals> *partials, unsigned lanes,
                                                 const Place &place) {
  const unsigned each = Ordered ? (gridDim.x + lanes - 1) / lanes : 0;
  const unsigned first = Ordered ? place.lane * each : place.lane;
  const unsigned end = !place.active || place.lane >= lanes ? 0
                       : Ordered                            ? min(first + each, gridDim.x)
                                                            : gridDim.x;
  const unsigned step = Ordered ? 1 : lanes;
  // Many loads are in flight, since this block is all that the card is doing. Those past the end
  // repeat the last: a load under a condition would be waited for before the next is issued.
  constexpr int batch = partials_in_flight<Totals>;
  Totals totals;
#pragma unroll 1
  for (unsigned share = first; share < end; share += batch * step) {
    Words<Totals> loaded[batch];
#pragma unroll
    for (unsigned i = 0; i < batch; ++i) loaded[i] = partials[min(share + i * step, end - 1)];
    keep_loads_above();
#pragma unroll
    for (unsigned i = 0; i < batch; ++i) {
      if (share + i * step < end) totals.merge(loaded[i].value());
    }
  }
  return totals;
}

// Merges the totals of all threads of all blocks. True in the one thread that then holds those of
// the whole of `place.vector`, which need not be the vector that it read.
template <bool Ordered, class Totals>
__device__ __forceinline__ bool retire(Totals &totals, const Launch &launch, Place &place) {
  if (launch.interleaved && launch.lanes_log2 > 0) {
    place = Place::by_lane(launch);
    transpose(totals, launch, place);
  }
  const bool leads = place.active && place.lane == 0;
  unsigned lanes = 1U << launch.lanes_log2;
#pragma unroll 1
  for (bool whole = gridDim.x == 1;; whole = true) {
    merge_lanes(totals, lanes, place);
    if (whole) return leads;
    auto *partials = static_cast<Words<Totals> *>(launch.partials) + place.vector * gridDim.x;
    asm volatile("" : "+l"(partials));  // or the product is worked out again for every load
    __builtin_assume(__isGlobal(partials));
    if (leads) partials[blockIdx.x] = Words<Totals>::of(totals);
    if (!takes_last_ticket(launch.tickets[group_index()], gridDim.x)) return false;
    // One warp is quicker, if it can load them all at once.
    if (gridDim.x <= warp_threads * partials_in_flight<Totals>) lanes = min(lanes, warp_threads);
    totals = merge_partials<Ordered>(partials, lanes, place);
  }
}

}  // namespace mvr::cuda
