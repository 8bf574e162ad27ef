#include <backends/cuda/runtime/host_results.hpp>
#include <mvreduce/detail/abi/descriptor.hpp>
#include <runtime/errors.hpp>

#include <algorithm>
#include <cstring>

namespace mvr::cuda {

HostResults::HostResults() { routes_.reserve(detail::max_operands); }

void HostResults::expect(std::int64_t words, bool may_tag) {
  routes_.clear();
  tagged_ = may_tag && words <= most_tagged;
  if (tagged_) std::fill_n(mapped_.get(), 2 * words, 0);
}

ResultOperand HostResults::route(void *destination, std::int64_t words, std::int64_t columns,
                                 std::int64_t pitch) {
  const std::int64_t first =
      routes_.empty() ? 0 : routes_.back().first + routes_.back().words * routes_.back().columns;
  const bool is_dense = columns == 1 || pitch == words;
  routes_.push_back(
      {destination, first, is_dense ? words * columns : words, is_dense ? 1 : columns, pitch});
  return {tagged_ ? &mapped_[2 * first] : &staged_[first], tagged_};
}

// Tagged results say for themselves that they were skipped. The others start as the host's values.
void HostResults::keep_unwritten(const Queue &queue) {
  if (tagged_) return;
  for (const Route &route : routes_) {
    // CUDA has read pageable memory when it returns, whatever the caller's memory is.
    std::vector<std::uint64_t> values(route.words);
    std::memcpy(values.data(), route.destination, route.words * sizeof(std::uint64_t));
    check(cudaMemcpyAsync(&staged_[route.first], values.data(), route.words * sizeof(std::uint64_t),
                          cudaMemcpyHostToDevice, queue.stream()),
          "copying the results");
  }
}

void HostResults::collect(Queue &queue) {
  for (const Route &route : routes_) {
    for (std::int64_t column = 0; column < route.columns; ++column) {
      char *to =
          static_cast<char *>(route.destination) + column * route.pitch * sizeof(std::uint64_t);
      const std::int64_t first = route.first + column * route.words;
      if (!tagged_) copy_out(to, first, route.words, queue);
      for (std::int64_t i = 0; tagged_ && i < 2 * route.words; ++i) {
        const std::uint64_t word = await_half(2 * first + i, queue);
        const auto half = static_cast<std::uint32_t>(word);
        if ((word & skipped_tag) == 0) std::memcpy(to + i * sizeof half, &half, sizeof half);
      }
    }
  }
  if (!tagged_) queue.synchronize();
}

void HostResults::copy_out(void *to, std::int64_t first, std::int64_t words, Queue &queue) const {
  const std::size_t bytes = words * sizeof(std::uint64_t);
  std::vector<char> detour(is_one_allocation(to, bytes) ? 0 : bytes);
  check(cudaMemcpyAsync(detour.empty() ? to : detour.data(), &staged_[first], bytes,
                        cudaMemcpyDeviceToHost, queue.stream()),
        "copying the results");
  if (detour.empty()) return;
  queue.synchronize();
  std::memcpy(to, detour.data(), bytes);
}

std::uint64_t HostResults::await_half(std::int64_t half, const Queue &queue) const {
  // A kernel that faults writes nothing, so the stream is asked too: seldom, since that is slow.
  constexpr int looks_between_queries = 1 << 16;
  for (bool ended = false;;) {
    for (int look = 0; look < looks_between_queries; ++look) {
      const std::uint64_t word = __atomic_load_n(&mapped_[half], __ATOMIC_ACQUIRE);
      if ((word & result_tag) != 0) return word;
    }
    if (ended) throw Error(MVR_RUNTIME_ERROR, "the kernel ended without writing its results");
    const cudaError_t state = cudaStreamQuery(queue.stream());
    ended = state != cudaErrorNotReady;
    if (ended) check(state, "waiting for the results");
  }
}

}  // namespace mvr::cuda
