// One line of the table, which is what every job returns.
#pragma once

#include <cstdint>
#include <map>
#include <string>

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

}  // namespace bench
