// Which sites a block of a functor of sites takes.
#pragma once

#include <mvreduce/detail/cuda/block/array_sums.cuh>
#include <mvreduce/detail/cuda/kernel/offsets.cuh>

namespace mvr::cuda {

// The site that a thread works on. Beyond the end of the vector it is given a real site too, so
// that it can go through the same code as its warp.
struct ThreadSite {
  detail::Position position;
  std::int64_t index;
  bool exists;
};

// The sites of one vector, and their weights in a projection.
class SiteWalk {
 public:
  __device__ __forceinline__ SiteWalk(const SiteLaunch &launch, unsigned vector, const Stretch &own,
                                      std::int64_t first_weight, int weights)
      : length(own.length),
        launch_(launch),
        origin_(launch.view.selection.origin(launch.view.first_vector + vector)),
        weights_(launch.weights.of(launch.view.first_vector + vector, first_weight)),
        weight_count_(weights) {
    origin_.field -= launch.view.first_field;
    origin_.site += own.start;
  }

  // Site `first + offset`, where site `first` exists.
  [[nodiscard]] __device__ __forceinline__ ThreadSite at(std::int64_t first,
                                                         unsigned offset) const {
    const bool exists = first + offset < length;
    const std::int64_t index = exists ? first + offset : first;
    return {launch_.view.selection.at(origin_, index), index, exists};
  }

  // For at most `sites` sites, from `first` on.
  [[nodiscard]] __device__ __forceinline__ SiteWeights weights(std::int64_t first,
                                                               int sites) const {
    return {weights_ + first, launch_.weights.stride, weight_count_,
            static_cast<int>(min(length - first, std::int64_t{sites}))};
  }

  const std::int64_t length;

 private:
  const SiteLaunch &launch_;
  detail::Position origin_;
  const mvr_z *weights_;
  int weight_count_;
};

// Where a vector starts in its line, and its sites.
template <int Size>
__device__ __forceinline__ Stretch extent_of(const View &view, const Table<Size> &table,
                                             unsigned vector) {
  if (view.selection.offsets == nullptr) return {0, view.selection.sites, true};
  const std::int64_t segment = view.selection.segment_of(view.first_vector + vector);
  const Stretch own = segment_at<1>(view, table, segment);
  if (!own.is_sound && threadIdx.x % warp_threads == 0) report(view.fault, Fault::offsets, segment);
  return own;
}

}  // namespace mvr::cuda
