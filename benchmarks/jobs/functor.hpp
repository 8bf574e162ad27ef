// One functor on one shape, timed for the library and for its peers.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "harness/line.hpp"
#include "harness/pool.hpp"

namespace bench {

class FunctorJob {
 public:
  // The layouts are those of --layouts.
  FunctorJob(Pool &pool, const Row &row, Shape shape, std::string layout);

  [[nodiscard]] bool fits() const { return sets_ > 0; }
  // Throws if a result is wrong.
  Line run(bool with_peers);

 private:
  // QUDA passes lists of vectors, and keeps coefficients and results on the host.
  [[nodiscard]] bool is_quda_style() const { return layout_ == "quda"; }
  [[nodiscard]] bool has_host_results() const { return layout_ == "host" || is_quda_style(); }
  [[nodiscard]] Operands operands(std::int64_t set) const;
  [[nodiscard]] std::int64_t batch_bytes(const VectorUse &use) const;
  void prepare();
  double time_with_copies();
  double time_and_check(const Contender &contender, double give_up_us);
  bool agrees_with_reference(const Contender &contender, std::int64_t first, std::int64_t calls);
  bool agrees_with_cpu(const Contender &contender);
  bool agrees_once_decoded(const VectorUse &use, const char *got, const char *wanted) const;

  Pool &pool_;
  const Row &row_;
  Shape shape_;
  std::string layout_;
  std::int64_t region_bytes_, vector_bytes_, result_bytes_, sets_;
  std::int64_t next_set_ = 0;
  std::shared_ptr<char> coefficients_;
  std::vector<double> host_coefficients_;
  std::vector<char> host_results_;
};

}  // namespace bench
