// One line of the table: a functor on a shape, timed for the library and for its peers.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "machine.hpp"

namespace bench {

struct Shape {
  std::int64_t n, count;
};

struct Timing {
  double us;
  std::string method;
};

struct Line {
  std::string functor, variant;
  Shape shape;
  std::string layout;
  double bytes, floor_us, us;
  std::map<std::string, Timing> peers;  // the best of each library
};

// The median of five runs of `call` back to back, in microseconds a call.
double median_us(Machine &machine, const std::function<void()> &call);

// Memory through which the calls rotate, so that no cache holds what they read.
class Pool {
 public:
  Pool(Machine &machine, std::int64_t bytes);

  // Measures the limits again, and keeps the best of each.
  void tighten_limits();

  // For copies to check against. Valid until the next call.
  char *host_memory(std::int64_t wanted);

  Machine &machine;
  std::int64_t bytes, result_bytes;
  std::shared_ptr<char> vectors, results;
  Limits limits;
  int holds_parts_of = 0;  // the size of the random numbers in it, or 0 once it has been written

 private:
  std::shared_ptr<char> host_;
  std::int64_t host_bytes_ = 0;
};

class Job {
 public:
  // The layouts are those of --layouts.
  Job(Pool &pool, const Row &row, Shape shape, std::string layout);

  [[nodiscard]] bool fits() const { return sets_ > 0; }
  // Throws if a result is wrong.
  Line run(bool with_peers);

 private:
  [[nodiscard]] Operands operands(std::int64_t set) const;
  void prepare();
  double time_and_check(const Contender &contender, double give_up_us);
  bool agrees_with_reference(const Contender &contender, std::int64_t first, std::int64_t calls);
  bool agrees_with_cpu(const Contender &contender);

  Pool &pool_;
  const Row &row_;
  Shape shape_;
  std::string layout_;
  std::int64_t region_bytes_, vector_bytes_, result_bytes_, sets_;
  std::int64_t next_set_ = 0;
  std::shared_ptr<char> coefficients_;
  std::vector<char> host_results_;
};

}  // namespace bench
