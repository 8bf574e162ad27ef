// Finishes a reduction over several blocks in the launch that began it: the last block to retire
// merges the partial results of the others. docs/templates.md shows it in a kernel of a user's.
#pragma once

#include <mvreduce/detail/cuda/block/reduce.cuh>
#include <mvreduce/detail/cuda/grid/partials.cuh>
#include <mvreduce/detail/cuda/grid/tree_node.cuh>

namespace mvr::cuda {

// The threads of a block that share a vector, as one of them sees it.
struct VectorThreads {
  unsigned vector;  // which selects the slots in the tree
  unsigned count;   // a power of two
  unsigned rank;
  bool active;  // false if the thread has no vector, and only has to reach the block's barriers
};

// Accumulators are merged in an order that depends only on the indices, so the bits are the same
// on every run. If Ordered, that is the order of blocks and then of threads, and the accumulator's
// merge() need not commute. Every member function that runs on the device is for the whole block.
template <class Accumulator, bool Ordered = false>
class Retirement {
 public:
  using TempStorage = typename BlockReduce<Accumulator>::TempStorage;

  // The scratch memory for `vectors` vectors of `blocks` blocks each. It must be aligned to 16
  // bytes, and zeroed before its first launch. Each launch leaves it zeroed.
  MVR_INLINE static constexpr std::size_t scratch_bytes(unsigned vectors, unsigned blocks) {
    return all_slots(vectors, blocks) * (sizeof(Encoded) + sizeof(unsigned));
  }

  // For one of the `blocks` blocks of a vector, all of whose threads work on that vector.
  __device__ __forceinline__ Retirement(TempStorage &storage, void *scratch, unsigned vector,
                                        unsigned vectors, unsigned block, unsigned blocks)
      : Retirement(storage, tree_in(scratch, vectors, blocks), {vector, block, blocks}) {}

  // True in one thread of one block, whose accumulator is then that of the whole vector.
  __device__ __forceinline__ bool reduce(Accumulator &accumulator) {
    take_ticket();
    return merge(accumulator, {index_.group, blockDim.x, threadIdx.x, true});
  }

  // The rest is for kernels that lay out their own tree, or give a block several vectors.
  __device__ __forceinline__ Retirement(TempStorage &storage, const RetirementTree &tree,
                                        const BlockIndex &index)
      : block_reduce_(storage), tree_(tree), index_(index) {}

  // Call this once before merge(). A short-lived block does so before it reads, and gets the answer
  // with its data. A long-lived one should not, since the last block would wait for it.
  __device__ __forceinline__ void take_ticket() {
    TreeNode node(tree_, index_);
    node.take_ticket(tree_);
    ticket_ = node.ticket;  // the rest of the node is worked out again, to spare registers
  }

  // True in one thread for each vector, whose accumulator is then that of the whole vector.
  __device__ __forceinline__ bool merge(Accumulator &accumulator,
                                        const VectorThreads &threads) const {
    TreeNode node(tree_, index_);
    node.ticket = ticket_;
    const bool leads = threads.active && threads.rank == 0;
    unsigned merging = threads.count;
    const PartialSlots<Encoded> slots(tree_, threads.vector);
    const bool is_last = node.climb(
        tree_, [&] { block_reduce_.reduce(accumulator, merging, threads.rank); },
        [&](unsigned slot) {
          if (leads) slots.post(slot, Encoded::of(accumulator));
        },
        [&](const TreeNode &retired) {
          merging = threads.count;
          // One warp is quicker than several, if it can load all the partial results at once.
          if (retired.children <= warp_threads * Encoded::batch)
            merging = min(merging, warp_threads);
          accumulator = collect(slots, retired, merging, threads);
        });
    return is_last && leads;
  }

 private:
  using Encoded = EncodedAccumulator<Accumulator>;
  static constexpr unsigned default_fan_in = 1024;

  MVR_INLINE static constexpr std::size_t all_slots(unsigned vectors, unsigned blocks) {
    return std::size_t{vectors} * RetirementTree::slots_for(blocks, default_fan_in);
  }

  __device__ __forceinline__ static RetirementTree tree_in(void *scratch, unsigned vectors,
                                                           unsigned blocks) {
    auto *partials = static_cast<std::uint64_t *>(scratch);
    std::uint64_t *end = partials + all_slots(vectors, blocks) * Encoded::count;
    return {partials, reinterpret_cast<unsigned *>(end), blocks, default_fan_in};
  }

  // This thread's part of a node's partial results, which `merging` threads divide among them.
  __device__ __forceinline__ static Accumulator collect(const PartialSlots<Encoded> &slots,
                                                        const TreeNode &node, unsigned merging,
                                                        const VectorThreads &threads) {
    const unsigned each = Ordered ? (node.children + merging - 1) / merging : 1;
    const unsigned first = threads.rank * each;
    const unsigned end = !threads.active || threads.rank >= merging ? 0
                         : Ordered ? min(first + each, node.children)
                                   : node.children;
    // With braces, nvcc would leave all but the first row of a two-dimensional array zero.
    Accumulator accumulator = Accumulator();
    slots.collect(node.first_slot + first, node.first_slot + end, Ordered ? 1 : merging,
                  [&](const Accumulator &later) { accumulator.merge(later); });
    return accumulator;
  }

  BlockReduce<Accumulator> block_reduce_;
  RetirementTree tree_;
  BlockIndex index_;
  unsigned ticket_ = 0;
};

}  // namespace mvr::cuda
