// Included first by each source that computes terms on the CPU. A product that is fused into an
// addition is rounded differently, so the compiler may not fuse, whatever its flags.
#pragma once

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "mvreduce needs IEEE arithmetic: compile this file without -ffast-math"
#elif defined(__clang__)
#pragma clang fp contract(off)
#elif defined(__FP_FAST_FMA)
#pragma GCC optimize("fp-contract=off")
#if __GNUC__ < 14 && defined(__x86_64__)
// When it vectorises a complex product, an older GCC may fuse it all the same.
#pragma GCC target("no-fma,no-fma4,no-avx512f")
#endif
#endif
