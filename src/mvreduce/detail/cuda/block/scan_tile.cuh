// A block's part of a scan, in shared memory: a run of one row for each thread. A warp moves the
// runs of its threads in the order of memory, a float or a double at a time, so any layout will do.
#pragma once

#include <mvreduce/detail/abi/cuda.hpp>
#include <mvreduce/detail/cuda/arch/scheduling.cuh>

#include <cuda_pipeline_primitives.h>

namespace mvr::cuda {

template <class Element>
class ScanTile {
 public:
  static constexpr int items = scan_thread_bytes / sizeof(Element);

  struct alignas(sizeof(Element)) Item {
    Element element;
  };
  // One more than a run, so that the threads' runs start in different banks.
  using Storage = Item[block_threads][items + 1];

  __device__ __forceinline__ ScanTile(const ScanLaunch &launch, Storage &storage, unsigned group,
                                      unsigned tile)
      : launch_(launch),
        storage_(storage),
        first_row_(std::int64_t{group} * (block_threads >> launch.threads_log2)),
        first_(std::int64_t{tile} * block_threads * items) {}

  // Past the end of a row they hold anything, and nothing that is stored depends on them.
  __device__ __forceinline__ Element &operator[](int i) const {
    return storage_[threadIdx.x][i].element;
  }

  __device__ __forceinline__ void start_loading() const {
    each_part(launch_.x, [](const Part *there, Part *here) {
      __pipeline_memcpy_async(here, there, sizeof(Part));
    });
    __pipeline_commit();
  }

  __device__ __forceinline__ void await_loads() const {
    __pipeline_wait_prior(0);
    __syncwarp();
  }

  __device__ __forceinline__ void store() const {
    __syncwarp();
    each_part(launch_.y, [](Part *there, const Part *here) { *there = *here; });
  }

 private:
  using Part = std::conditional_t<alignof(Element) == 4, std::uint32_t, std::uint64_t>;
  static constexpr int parts = sizeof(Element) / alignof(Element), run_parts = items * parts;
  static constexpr int runs_in_step = warp_threads / run_parts;

  template <class Body>
  __device__ __forceinline__ void each_part(const VectorOperand &x, const Body &body) const {
    const int lane = static_cast<int>(threadIdx.x % warp_threads),
              row_threads = 1 << launch_.threads_log2;
    const int run = static_cast<int>(threadIdx.x) - lane + lane / run_parts;
    const int part = lane % run_parts, along = (run & (row_threads - 1)) * items + part / parts;
    const int elements_left =
        static_cast<int>(min(launch_.n - first_, std::int64_t{block_threads} * items)) - along;
    const int runs_left =
        (static_cast<int>(min(launch_.count - first_row_, std::int64_t{block_threads}))
         << launch_.threads_log2) -
        run;
    const std::int64_t step = x.inc * runs_in_step * items;
    const std::int64_t step_to_next_row = step + x.stride - x.inc * row_threads * items;
    char *there = x.first + (first_row_ + (run >> launch_.threads_log2)) * x.stride +
                  (first_ + along) * x.inc + part % parts * sizeof(Part);
#pragma unroll
    for (int ahead = 0; ahead < warp_threads; ahead += runs_in_step) {
      make_opaque(there);  // or each step's offset is kept in registers of its own
      __builtin_assume(__isGlobal(there));
      if (ahead < runs_left && (ahead & (row_threads - 1)) * items < elements_left) {
        body(reinterpret_cast<Part *>(there),
             reinterpret_cast<Part *>(storage_[run + ahead]) + part);
      }
      there += ((ahead + runs_in_step) & (row_threads - 1)) == 0 ? step_to_next_row : step;
    }
  }

  const ScanLaunch &launch_;
  Storage &storage_;
  std::int64_t first_row_, first_;
};

}  // namespace mvr::cuda
