// What generated arithmetic does with elements that are halves or bfloat16s.
#pragma once

#include <mvreduce/detail/numeric/single.hpp>
#include <mvreduce/half.hpp>

namespace mvr::math {

MVR_INLINE float decoded(mvr_h x) { return detail::to_float(x); }
MVR_INLINE float decoded(mvr_bf x) { return detail::to_float(x); }
MVR_INLINE C decoded(mvr_ch x) { return {decoded(x.re), decoded(x.im)}; }
MVR_INLINE C decoded(mvr_cbf x) { return {decoded(x.re), decoded(x.im)}; }

template <class Stored>
MVR_INLINE Stored encoded(float x) {
  return detail::rounded_to<Stored>(x);
}
template <class Stored>
MVR_INLINE Stored encoded(C x) {
  return {encoded<decltype(Stored::re)>(x.re), encoded<decltype(Stored::im)>(x.im)};
}

}  // namespace mvr::math
