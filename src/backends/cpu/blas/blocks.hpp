// The block products on the CPU.
#pragma once

#include <runtime/blocks/product.hpp>

#include <cstddef>
#include <memory>

namespace mvr::cpu {

// Memory that grows to what the largest call has needed. Its contents are not kept.
class GrowingBuffer {
 public:
  // Aligned to a cache line.
  double *at_least(std::int64_t doubles);

 private:
  struct alignas(64) Line {
    double at[8];
  };

  std::unique_ptr<Line[]> lines_;
  std::int64_t doubles_ = 0;
};

class Blocks {
 public:
  void inner_products(const detail::Product &call, detail::Summing summing);
  void update(const detail::Update &call, bool in_order);
  void gram_schmidt(const detail::Update &step, const detail::Matrix &sums,
                    detail::Summing summing);

 private:
  template <class Add>
  void sum_stretches(const detail::Product &call, std::int64_t length, detail::Summing summing,
                     const Add &add);
  // The same update with alpha = 1.
  detail::Update with_scaled_matrix(const detail::Update &call);

  GrowingBuffer workers_, partials_, matrices_;
};

}  // namespace mvr::cpu
