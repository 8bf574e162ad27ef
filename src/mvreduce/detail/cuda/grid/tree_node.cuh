// The retirement counters. Each block of a team takes a ticket, and the last merges the team's
// partial results. It waits only for blocks that hold a ticket, and so are running.
#pragma once

#include <mvreduce/detail/cuda/kernel/thread_map.cuh>

#include <cstdint>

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

  // For the last block: joins the next level, if there is one. Returns the team that it left.
  __device__ __forceinline__ Team move_up(const Tree &tree) {
    const Team left = *this;
    if (is_top()) return left;
    *this = {tree, level_ + width_, team_of(tree, width_ - 1) + 1, team_of(tree, own - level_)};
    take_ticket(tree);
    return left;
  }

  unsigned own, first, members;  // slots: the block's, and the team's
  unsigned ticket = 0;           // in thread 0

 private:
  __device__ __forceinline__ Team(const Tree &tree, unsigned level, unsigned width, unsigned index)
      : own(level + index),
        first(level + team_of(tree, index) * tree.fan_in),
        members(min(tree.fan_in, level + width - first)),
        level_(level),
        width_(width) {}

  __device__ __forceinline__ static unsigned team_of(const Tree &tree, unsigned index) {
    return static_cast<unsigned>(std::uint64_t{index} * tree.per_fan_in >> 32);
  }

  unsigned level_, width_;  // the level's first slot, and how many it has
};

}  // namespace mvr::cuda
