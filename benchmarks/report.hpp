// The table and the JSON.
#pragma once

#include <string>
#include <vector>

#include "job.hpp"

namespace bench {

void print_heading(const std::string &machine, const Limits &limits);
void print_line(const Line &line);
// For each functor, variant and layout: the worst ratios, and the geometric mean of the speed-up.
void print_summary(const std::vector<Line> &lines);
std::string to_json(const std::string &machine, const Limits &limits,
                    const std::vector<Line> &lines);

}  // namespace bench
