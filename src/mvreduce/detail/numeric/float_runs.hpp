// Sums of a short run of floats, made without double-precision instructions. Each is then added to
// a double, so the error does not grow with the length of the vector.
#pragma once

#include <mvreduce/detail/numeric/plain.hpp>

namespace mvr::reducers {

// Of up to 256 terms. If finite terms overflow the sum, their scaled sum takes its place.
struct FloatSum {
  float sum = 0, scaled = 0;

  MVR_INLINE void add(float term) {
    sum += term;
    scaled += term * 0x1p-8F;
  }
  MVR_INLINE operator PlainSum() const {
    const bool fits = std::isfinite(sum);
    return {static_cast<double>(fits ? sum : scaled) * (fits ? 1 : 0x1p8)};
  }
};

// Of up to 512 squares, at three scales as in PlainNorm. Between them these cover every float.
struct FloatSquares {
  static constexpr float up = 0x1p90F, down = 0x1p-70F;

  float large = 0, middle = 0, small = 0;

  MVR_INLINE void add(float term) {
    large += (term * down) * (term * down);
    middle += term * term;
    small += (term * up) * (term * up);
  }
  MVR_INLINE void add(math::C term) {
    add(term.re);
    add(term.im);
  }
  MVR_INLINE operator PlainSum() const {
    const bool is_large = middle > 0x1p120F, is_small = middle < 0x1p-80F;
    return {static_cast<double>(is_large   ? large
                                : is_small ? small
                                           : middle) *
            (is_large   ? 0x1p140
             : is_small ? 0x1p-180
                        : 1)};
  }
};

}  // namespace mvr::reducers
