// Two strided arrays share a byte if a linear equation in their indices has a solution within the
// indices' bounds. Two indices are solved for at once, and any others are tried in turn. Layouts
// with equal steps need no trials.
#pragma once

#include <mvreduce/detail/numeric/integers.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace mvr::detail {

using std::int64_t;

// The multiples of `step` from 0 to `last` times it.
struct Term {
  int64_t step, last;
};

// The x in [0, modulus) for which factor * x = value (mod modulus). The two are coprime.
inline int64_t divide_modulo(int64_t value, int64_t factor, int64_t modulus) {
  int64_t remainder = modulus, next_remainder = factor % modulus, inverse = 0, next_inverse = 1;
  while (next_remainder != 0) {
    const int64_t quotient = remainder / next_remainder;
    remainder = std::exchange(next_remainder, remainder - quotient * next_remainder);
    inverse = std::exchange(next_inverse, inverse - quotient * next_inverse);
  }
  return static_cast<int64_t>(__int128_t{inverse + modulus} * value % modulus);
}

// All the sums that take one multiple from each of up to `Capacity` terms.
template <int Capacity>
class Sums {
 public:
  void add(int64_t step, int64_t last) {
    if (step != 0 && last != 0) terms_[size_++] = {std::abs(step), last};
  }

  // A term whose step is a multiple of another's, and leaves no gap after it, only lengthens that.
  void simplify() {
    for (int i = 0; i < size_; ++i) {
      for (int j = 0; j < size_; ++j) {
        const int64_t ratio = terms_[j].step / terms_[i].step;
        if (i == j || ratio * terms_[i].step != terms_[j].step || ratio > terms_[i].last + 1)
          continue;
        terms_[i].last += ratio * terms_[j].last;
        *this = without(j);
        return simplify();
      }
    }
  }

  [[nodiscard]] int64_t largest() const {
    int64_t sum = 0;
    for (int i = 0; i < size_; ++i) sum += terms_[i].step * terms_[i].last;
    return sum;
  }

  // Whether one of the sums lies in [low, high]. Each trial counts `trials` down, and if none are
  // left this gives true.
  [[nodiscard]] bool reach(int64_t low, int64_t high, int64_t &trials) const {
    if (size_ == 0) return low <= 0 && 0 <= high;
    const int64_t step = common_step();
    high = std::min(high, largest());
    for (int64_t sum = round_up(std::max<int64_t>(low, 0), step); sum <= high; sum += step) {
      if (include(sum, trials)) return true;
    }
    return false;
  }

 private:
  // The multiples of a term, from `first` to `last`, that leave a rest in the others' range.
  struct Choices {
    int64_t first, last;
  };

  // `sum` is in [0, largest()].
  [[nodiscard]] bool include(int64_t sum, int64_t &trials) const {
    const int64_t divisor = common_step();
    if (sum % divisor != 0) return false;
    if (size_ == 1) return true;
    if (size_ == 2) {
      const auto [first, last] = choices(0, sum);
      const int64_t period = terms_[1].step / divisor;
      const int64_t solution = divide_modulo(sum / divisor, terms_[0].step / divisor, period);
      return solution + round_up(std::max<int64_t>(first - solution, 0), period) <= last;
    }
    int tried = 0;
    Choices fewest = choices(0, sum);
    for (int i = 1; i < size_; ++i) {
      const Choices these = choices(i, sum);
      if (these.last - these.first >= fewest.last - fewest.first) continue;
      tried = i;
      fewest = these;
    }
    const Sums others = without(tried);
    for (int64_t k = fewest.first; k <= fewest.last; ++k) {
      --trials;
      if (trials <= 0 || others.include(sum - k * terms_[tried].step, trials)) return true;
    }
    return false;
  }

  [[nodiscard]] Choices choices(int i, int64_t sum) const {
    const auto [step, last] = terms_[i];
    const int64_t beyond_others = sum - (largest() - step * last);
    return {ceil_div(std::max<int64_t>(beyond_others, 0), step), std::min(last, sum / step)};
  }

  [[nodiscard]] int64_t common_step() const {
    int64_t divisor = terms_[0].step;
    for (int i = 1; i < size_; ++i) divisor = std::gcd(divisor, terms_[i].step);
    return divisor;
  }

  [[nodiscard]] Sums without(int i) const {
    Sums rest = *this;
    rest.terms_[i] = rest.terms_[--rest.size_];
    return rest;
  }

  std::array<Term, Capacity> terms_{};
  int size_ = 0;
};

// Whether an element of one array shares a byte with an element of another. `offsets` has the axes
// of both, and `span` reaches from the first's lowest byte to just past the second's highest.
//
// The first's elements are counted up from its lowest, and the second's down from its highest. Two
// of them start at one address if their offsets add up to the distance between those two.
template <int Capacity>
bool elements_meet(Sums<Capacity> &offsets, int64_t span, int64_t first_bytes, int64_t second_bytes,
                   int64_t &trials) {
  offsets.simplify();
  const int64_t distance = span - second_bytes;
  return offsets.reach(distance - (first_bytes - 1), distance + (second_bytes - 1), trials);
}

}  // namespace mvr::detail
