// The accessor of a gathered field. A tile holds nothing of it, since the body loads what it needs.
#pragma once

#include <mvreduce/detail/abi/gathered.hpp>
#include <mvreduce/detail/cuda/access/cursor.cuh>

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

  const char *first;
  std::uint32_t sites;
};

}  // namespace mvr::cuda
