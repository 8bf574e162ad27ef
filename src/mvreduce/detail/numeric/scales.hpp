// What generated arithmetic does to read back a value that it has stored in fixed point.
#pragma once

#include <mvreduce/detail/numeric/single.hpp>
#include <mvreduce/fixed_point.hpp>

namespace mvr::math {

using detail::FixedScale, detail::LargestSize;

MVR_INLINE void measure(LargestSize &largest, float x) { largest.add(x); }
MVR_INLINE void measure(LargestSize &largest, C x) {
  largest.add(x.re);
  largest.add(x.im);
}

template <class Integer, class... Values>
MVR_INLINE FixedScale<Integer> scale_of(Values... site) {
  LargestSize largest;
  (measure(largest, single::narrowed(site)), ...);
  return FixedScale<Integer>(largest);
}

template <class Integer>
MVR_INLINE float rounded_to_scale(float x, const FixedScale<Integer> &site) {
  return single::multiply(site.steps(x), site.scale());
}
template <class Integer>
MVR_INLINE C rounded_to_scale(C x, const FixedScale<Integer> &site) {
  return {rounded_to_scale(x.re, site), rounded_to_scale(x.im, site)};
}

}  // namespace mvr::math
