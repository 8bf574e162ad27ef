// The table and the JSON.
#pragma once

#include <string>
#include <vector>

#include "line.hpp"
#include "machine.hpp"

namespace bench {

void print_heading(const std::string &machine, const Limits &limits);

// Each pass adds the same lines in the same order. The last prints them, with their least times.
class Table {
 public:
  void start_pass(bool is_last) {
    next_ = 0;
    prints_ = is_last;
  }
  void add(const Line &line);
  [[nodiscard]] const std::vector<Line> &lines() const { return lines_; }

 private:
  std::vector<Line> lines_;
  std::size_t next_ = 0;
  bool prints_ = false;
};

// For each functor, variant and layout: the worst ratios, and the geometric mean of the speed-up.
void print_summary(const std::vector<Line> &lines);
std::string to_json(const std::string &machine, const Limits &limits,
                    const std::vector<Line> &lines);

}  // namespace bench
