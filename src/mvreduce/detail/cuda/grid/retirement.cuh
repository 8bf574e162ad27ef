// Finishes a reduction in the same launch: the last block of a vector to retire merges the rest.
#pragma once

#include <mvreduce/detail/cuda/grid/partials.cuh>
#include <mvreduce/detail/cuda/grid/tree_node.cuh>

namespace mvr::cuda {

// A lane's part of a team's partial results.
template <bool Ordered, class Totals>
__device__ __forceinline__ Totals merge_partials(const Slots<Parcel<Totals>> &partials,
                                                 const Team &team, unsigned lanes,
                                                 const Place &place) {
  const unsigned each = Ordered ? (team.members + lanes - 1) / lanes : 1, first = place.lane * each;
  const unsigned end = !place.active || place.lane >= lanes ? 0
                       : Ordered                            ? min(first + each, team.members)
                                                            : team.members;
  Totals totals;
  partials.collect(team.first + first, team.first + end, Ordered ? 1 : lanes,
                   [&](const Totals &later) { totals.merge(later); });
  return totals;
}

// A block takes its ticket when it has done reading. A brief one takes it as it starts, so that the
// answer comes with its data.
template <class Shape>
class Retirement {
 public:
  __device__ __forceinline__ explicit Retirement(const Launch &launch) : launch_(launch) {
    if (Shape::solo || !launch.is_brief) return;
    Team team(launch.tree);
    team.take_ticket(launch.tree);
    early_ticket_ = team.ticket;  // all else is worked out again, to spare registers
  }

  // Merges the totals of all threads of all blocks, in an order that is fixed by the launch. True
  // in the one thread that then holds those of the whole of `place.vector`, which need not be the
  // vector that it read.
  template <bool Ordered, class Totals>
  __device__ __forceinline__ bool finish(Totals &totals, Place &place) const {
    if (Shape::solo) return place.active;
    const Tree &tree = launch_.tree;
    Team team(tree);
    team.ticket = early_ticket_;
    if (!launch_.is_brief) team.take_ticket(tree);
    if (launch_.interleaved && launch_.lanes_log2 > 0) {
      place = Place::by_lane(launch_);
      transpose(totals, launch_, place);
    }
    const bool leads = place.active && place.lane == 0;
    unsigned lanes = 1U << launch_.lanes_log2;
#pragma unroll 1
    for (bool whole = gridDim.x == 1;;) {
      merge_lanes(totals, lanes, place);
      if (whole) return leads;
      const Slots<Parcel<Totals>> partials(tree, place.vector);
      if (leads) partials.post(team.own, Parcel<Totals>::of(totals));
      if (!team.is_last()) return false;
      whole = team.is_top();
      const Team merged = team.move_up(tree);
      lanes = 1U << launch_.lanes_log2;
      // One warp is quicker, if it can load them all at once.
      if (merged.members <= warp_threads * Parcel<Totals>::batch) lanes = min(lanes, warp_threads);
      totals = merge_partials<Ordered>(partials, merged, lanes, place);
    }
  }

 private:
  const Launch &launch_;
  unsigned early_ticket_ = 0;
};

}  // namespace mvr::cuda
