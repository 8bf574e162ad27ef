// The retirement counters. Each block of a team takes a ticket, and the last merges the team's
// partial results. It waits only for blocks that hold a ticket, and so are running.
#pragma once

#include <mvreduce/cuda/place.cuh>

namespace mvr::cuda {

// A block's team in one level of a Tree.
class Team {
 public:
  __device__ __forceinline__ explicit Team(const Tree &tree)
      : Team(tree, 0, gridDim.x, blockIdx.x) {}

  // For all threads of the block, which can go on until they need the answer.
  __device__ __forceinline__ void take_ticket(const Tree &tree) {
    if (threadIdx.x != 0 || members == 1) return;
    // The last ticket wraps the counter back to zero.
    ticket = atomicInc(tree.tickets + (group_index() * tree.slots + first), members - 1);
  }

  [[nodiscard]] __device__ __forceinline__ bool is_last() const {
    return __syncthreads_or(ticket == members - 1) != 0;
  }

  [[nodiscard]] __device__ __forceinline__ bool is_top() const { return members == width_; }

  // For the last block: takes a ticket in the next level, if there is one. Returns the team it
  // left.
  __device__ __forceinline__ Team move_up(const Tree &tree) {
    const Team left = *this;
    if (is_top()) return left;
    *this = {tree, level_ + width_, (width_ + tree.fan_in - 1) / tree.fan_in,
             (own - level_) / tree.fan_in};
    take_ticket(tree);
    return left;
  }

  unsigned own, first, members;  // slots: the block's, and the team's
  unsigned ticket = 0;           // in thread 0

 private:
  __device__ __forceinline__ Team(const Tree &tree, unsigned level, unsigned width, unsigned index)
      : own(level + index), first(level), members(width), level_(level), width_(width) {
    if (width <= tree.fan_in) return;
    const unsigned before = index - index % tree.fan_in;
    first += before;
    members = min(tree.fan_in, width - before);
  }

  unsigned level_, width_;  // the level's first slot, and how many it has
};

}  // namespace mvr::cuda
