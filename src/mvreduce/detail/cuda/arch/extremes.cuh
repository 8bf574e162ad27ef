// The maximum and minimum of floats in which NaN wins. numeric/math.hpp declares them.
#pragma once

#include <mvreduce/detail/numeric/math.hpp>

#if __CUDA_ARCH__ >= 800
namespace mvr::math {

MVR_INLINE float maximum(float a, float b) {
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}

MVR_INLINE float minimum(float a, float b) {
  asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}

}  // namespace mvr::math
#endif
