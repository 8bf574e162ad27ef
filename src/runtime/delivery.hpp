// What finalising a reduction needs of its call, when that happens apart from its kernel.
#pragma once

#include <mvreduce/detail/abi/window.hpp>
#include <runtime/backend.hpp>

#include <cstdint>
#include <functional>
#include <vector>

namespace mvr::detail {

struct Delivery {
  const CoefficientArgument *coefficients;
  void *const *results;
  Placement placement = {};
};

// A Delivery that outlives its call, after which the caller may change the coefficients.
class KeptDelivery {
 public:
  // Gives memory for so many words of the coefficients that are at `data`, or null for the host's.
  using Room = std::function<std::uint64_t *(const void *data, std::int64_t words)>;

  KeptDelivery() = default;
  KeptDelivery(Backend &backend, const Functor &functor, const Delivery &delivery,
               std::int64_t count, const Room &room = nullptr);

  [[nodiscard]] Delivery get() const { return {coefficients_.data(), results_.data(), placement_}; }

 private:
  std::vector<std::vector<std::uint64_t>> on_host_;
  std::vector<CoefficientArgument> coefficients_;
  std::vector<void *> results_;
  Placement placement_;
};

// Copies `count` results of `words` words, which lie one after the other, to their places.
void place_results(Backend &backend, void *to, const Placement &placement, const void *from,
                   std::int64_t count, std::int64_t words);

}  // namespace mvr::detail
