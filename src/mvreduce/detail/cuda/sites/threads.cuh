// The schedule in which a thread takes one site at a time. It keeps the functor's scalar reductions
// itself, and hands the terms of its arrays to its warp.
#pragma once

#include <mvreduce/detail/cuda/access/view.cuh>
#include <mvreduce/detail/cuda/sites/strips.cuh>
#include <mvreduce/detail/cuda/sites/walk.cuh>

namespace mvr::cuda {

// K is the kernel body.
template <class K, class Summation>
class SiteThreads {
  static constexpr bool is_plain = std::is_same_v<Summation, reducers::Plain>;
  using WarpSums = std::conditional_t<K::projects && is_plain, MatrixSums<K::reals>,
                                      LaneSums<typename Summation::Sum, K::reals, K::projects>>;

 public:
  // A thread's tile is one site.
  template <Form Which>
  struct Shape : Tiling<1, 1, 1, Which> {
    static constexpr Load load = Load::whole_line;
    static constexpr bool holds_consecutive = K::traits.holds_sites,
                          holds_grouped = holds_consecutive;
    static constexpr bool gathers = K::gathered_entries > 0;
    static constexpr bool is_whole_warp = true;
    static constexpr bool may_exchange = K::reals <= 16;  // more sums need the shared memory
  };

  static constexpr int sites = site_threads, weights = WarpSums::weights;
  static constexpr int resident_blocks =
      !is_plain || K::projects || (K::gathered_entries > 0 && !K::traits.in_float)
          ? tuning::sites::heavy_blocks
      : K::gathered_entries > 0 && K::reals == 0 && K::traits.rounded_sites <= 1
          ? tuning::sites::light_gathering_blocks
          : tuning::sites::resident_blocks;

  // The dynamic shared memory, for a block that needs `Bytes` once it has read its sites.
  template <int Bytes>
  static constexpr int dynamic_bytes = 0;
  template <int Bytes>
  __device__ __forceinline__ static char *memory() {
    constexpr int buffers = site_threads / warp_threads * WarpSums::buffer_bytes;
    __shared__ uint4 storage[((buffers > Bytes ? buffers : Bytes) + 15) / 16];
    return reinterpret_cast<char *>(storage);
  }

  // Calls body(site, at) in every thread of a warp that has any site. The vector has 2^threads_log2
  // of the threads in each of its `blocks` blocks.
  template <class CursorsAt, class Body>
  __device__ __forceinline__ void each_site(const SiteLaunch &launch, const SiteWalk &walk,
                                            unsigned block, char *memory,
                                            typename K::Coefficients coefficients,
                                            const CursorsAt &cursors_at, const Body &body) {
    const unsigned lane = threadIdx.x % warp_threads, step = launch.blocks << launch.threads_log2;
    const unsigned of_warp = (threadIdx.x - lane) & ((1U << launch.threads_log2) - 1);
    const Strips strips = strips_of(launch, walk, coefficients, cursors_at);
#pragma unroll 1
    for (std::int64_t turn = (block << launch.threads_log2) + of_warp; turn < walk.length;
         turn += step) {
      std::int64_t first = turn;
      if (K::gathered_entries > 0 && launch.strip > 0) {
        const unsigned stretch = strips.at(static_cast<unsigned>(turn) >> launch.threads_log2);
        first = (stretch << launch.threads_log2) + of_warp;
      }
      if constexpr (K::projects && K::traits.holds_sites) {
        if (first + step + lane < walk.length) {
          const ThreadSite later = walk.at(first + step, lane);
          prefetch_tile(typename K::Vectors(), cursors_at(later),
                        Tile<Shape<Form::strided>>{later.position.site, 1, 1, 0});
        }
      }
      [[maybe_unused]] double array[K::reals + 1];
      typename K::At at{};
      if constexpr (K::reals > 0) at.array = array;
      body(walk.at(first, lane), at);
      if constexpr (K::reals > 0) {
        sums_.add(array, walk.weights(first, warp_threads),
                  memory + threadIdx.x / warp_threads * WarpSums::buffer_bytes);
      }
    }
  }

  // Calls body(position, sum) for each of the thread's sums of arrays.
  template <class Body>
  __device__ __forceinline__ void each_sum(const Body &body) const {
    sums_.each_sum(body);
  }

 private:
  // The length of a time slice is taken from the neighbours of the middle site.
  template <class CursorsAt>
  __device__ __forceinline__ static Strips strips_of([[maybe_unused]] const SiteLaunch &launch,
                                                     [[maybe_unused]] const SiteWalk &walk,
                                                     [[maybe_unused]]
                                                     typename K::Coefficients coefficients,
                                                     [[maybe_unused]] const CursorsAt &cursors_at) {
    if constexpr (K::gathered_entries > 0) {
      if (launch.strip > 0) {
        const auto length = static_cast<unsigned>(walk.length);
        const ThreadSite middle = walk.at(length / 2, 0);
        const Tile<Shape<Form::strided>> tile{middle.position.site, 0, 1, 0};
        const unsigned slice = reach_at<K>(cursors_at(middle), tile, coefficients, length / 4);
        const unsigned log2 = launch.threads_log2;
        return {length >> log2, (slice + (1U << log2) / 2) >> log2, launch.strip};
      }
    }
    return {};
  }

  WarpSums sums_;
};

}  // namespace mvr::cuda
