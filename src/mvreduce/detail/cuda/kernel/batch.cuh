// All that a generated batched kernel is made of.
#pragma once

#include <mvreduce/detail/cuda/arch/extremes.cuh>
#include <mvreduce/detail/cuda/grid/retirement.cuh>
#include <mvreduce/detail/cuda/kernel/messages.cuh>
#include <mvreduce/detail/cuda/kernel/operands.cuh>
#include <mvreduce/detail/cuda/kernel/shares.cuh>
#include <mvreduce/detail/cuda/kernel/tiles.cuh>
#include <mvreduce/detail/cuda/kernel/traits.cuh>

namespace mvr::cuda {

// Retirement for the vectors of a Launch. Construct it before the block reads its vectors.
template <class Accumulator, class Shape, bool Ordered>
class BatchReduce {
 public:
  using TempStorage = typename Retirement<Accumulator, Ordered>::TempStorage;

  __device__ __forceinline__ BatchReduce(TempStorage &storage, const Launch &launch)
      : launch_(launch), retirement_(storage, launch.tree, block_index(launch)) {
    if (!Shape::thread_per_vector && launch.early_ticket) retirement_.take_ticket();
  }

  // True in the one thread that then holds the accumulator of the whole of `thread.vector`. That
  // need not be the vector that the thread read.
  __device__ __forceinline__ bool reduce(Accumulator &accumulator, ThreadMap &thread) {
    if (Shape::thread_per_vector) return thread.active;
    if (!launch_.early_ticket) retirement_.take_ticket();
    if (launch_.interleaved && launch_.threads_log2 > 0) {
      thread = ThreadMap::by_vector(launch_);
      const unsigned reader = thread.rank * launch_.vectors_per_block + thread.vector_in_block;
      exchange_in_block(accumulator, thread.active ? reader : threadIdx.x);
    }
    return retirement_.merge(accumulator, {static_cast<unsigned>(thread.vector),
                                           1U << launch_.threads_log2, thread.rank, thread.active});
  }

 private:
  const Launch &launch_;
  Retirement<Accumulator, Ordered> retirement_;
};

}  // namespace mvr::cuda
