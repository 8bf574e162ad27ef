// Arranges the axes of a view for the strided kernel. Nothing here needs CUDA.
#pragma once

#include <mvreduce/detail/abi/descriptor.hpp>

#include <cstdint>

namespace mvr::cuda {

class TiledView {
 public:
  // `may_reorder` says that one launch takes the whole batch.
  TiledView(const detail::Functor &functor, const detail::Call &given, bool may_reorder);
  TiledView(const TiledView &) = delete;
  TiledView &operator=(const TiledView &) = delete;

  // Fills in what the policy has not.
  void complete(StridedLaunch &launch) const;

  detail::Call call;
  // The policy plans for this kernel, on vectors of `n` elements. If those have several lines, it
  // counts each tile as one pack.
  Kernel planned;
  std::int64_t n;

 private:
  [[nodiscard]] std::int64_t reach(int axis) const;
  void reorder_batch();
  void cut_into_tiles();

  const detail::Functor &functor_;
  detail::Selection selection_;
  detail::VectorArgument vectors_[detail::max_operands];
  detail::Strides strides_[detail::max_operands];
  std::int64_t line_packs_ = 0, row_distance_ = 1, tile_span_ = 1;
  bool is_reordered_ = false;
};

}  // namespace mvr::cuda
