// Brings results to host memory. A few are written by the kernel straight into mapped memory, which
// the host watches; many are written on the device and copied.
#pragma once

#include <mvreduce/cuda/device.hpp>
#include <mvreduce/cuda/launch.hpp>

#include <cstdint>
#include <memory>
#include <vector>

namespace mvr::cuda {

class HostResults {
 public:
  static constexpr std::int64_t capacity = 1 << 19;  // words

  HostResults();

  // Starts a launch whose results on the host have `words` words in all.
  void expect(std::int64_t words);
  // Where the kernel is to write the `words` words that belong at `destination`.
  ResultOperand route(void *destination, std::int64_t words);
  // Waits for them all, and puts them in their places.
  void collect(const Device &device);

 private:
  static constexpr std::int64_t most_tagged = 512;

  struct FreePinned {
    void operator()(void *memory) const { cudaFreeHost(memory); }
  };
  struct Route {
    void *destination;
    std::int64_t first, words;
  };

  [[nodiscard]] std::uint32_t await_half(std::int64_t half, const Device &device) const;

  DeviceArray<std::uint64_t> staged_ = allocate<std::uint64_t>(capacity);
  std::unique_ptr<std::uint64_t[], FreePinned> mapped_;
  std::vector<Route> routes_;
  bool tagged_ = false;
};

}  // namespace mvr::cuda
