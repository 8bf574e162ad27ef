// CUB's DeviceScan, which adds in the data's own precision, and in an order that varies by run.
#include <thrust/iterator/reverse_iterator.h>

#include <cub/device/device_scan.cuh>

#include "harness/cuda_support.hpp"
#include "peers.hpp"

namespace bench {
namespace {

template <class T>
Contender peer_of(cudaStream_t stream) {
  static constexpr std::size_t scratch_bytes = 32 << 20;
  const auto call = [stream, scratch = device_memory(scratch_bytes)](const Operands &call) {
    const int n = static_cast<int>(call.n);
    const auto scan = [&](auto x, auto y) {
      std::size_t bytes = scratch_bytes;
      check((call.scan_flags & MVR_SCAN_EXCLUSIVE) != 0
                ? cub::DeviceScan::ExclusiveSum(scratch.get(), bytes, x, y, n, stream)
                : cub::DeviceScan::InclusiveSum(scratch.get(), bytes, x, y, n, stream));
    };
    const auto *x = static_cast<const T *>(call.vectors[0]);
    auto *y = static_cast<T *>(call.vectors[1]);
    if ((call.scan_flags & MVR_SCAN_BACKWARD) == 0) return scan(x, y);
    scan(thrust::make_reverse_iterator(x + n), thrust::make_reverse_iterator(y + n));
  };
  return {"CUB", "device-wide", call};
}

}  // namespace

std::vector<Contender> cub_scan_peers(cudaStream_t stream, const Row &row, const Operands &sample) {
  if (row.functor != "scan_sum" || sample.count > 1 || sample.n > INT32_MAX) return {};
  if (row.variant == "s") return {peer_of<float>(stream)};
  if (row.variant == "d") return {peer_of<double>(stream)};
  if (row.variant == "i32") return {peer_of<std::int32_t>(stream)};
  return {};
}

}  // namespace bench
