// The accessor of a gathered field. A tile holds nothing of it, since the body loads what it needs.
#pragma once

#include <mvreduce/detail/abi/gathered.hpp>
#include <mvreduce/detail/cuda/access/grouped.cuh>

namespace mvr::cuda {

template <class V>
struct GatheredCursor {
  template <int Size>
  __device__ __forceinline__ GatheredCursor(const VectorOperand &operand, const Table<Size> &table,
                                            std::int64_t vector, std::int64_t /*sites*/)
      : first(first_of(operand, table, vector)), sites(static_cast<std::uint32_t>(operand.inc)) {}

  // What the body takes.
  [[nodiscard]] __device__ __forceinline__ functors::GatheredField<V> field(
      std::int64_t &outside) const {
    return {first, sites, &outside};
  }

  // The field's site that has the number of the tile's, since most neighbours lie near that.
  template <class AnyTile>
  __device__ __forceinline__ void prefetch(const AnyTile &tile) const {
    if constexpr (V::is_grouped) {
      GroupedCursor<typename V::Format>(first, sites).prefetch(tile);
    } else if (tile.pack < sites) {
      constexpr int bytes = V::components * sizeof(typename V::Value);
#pragma unroll 1
      for (int at = 0; at < bytes; at += 128) prefetch_to_l2(first + tile.pack * bytes + at);
    }
  }

  char *first;
  std::uint32_t sites;
};

}  // namespace mvr::cuda
