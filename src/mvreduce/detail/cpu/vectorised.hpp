// Marks a function whose loops are worth compiling for wider vector registers.
#pragma once

// A loop is compiled for the baseline and for AVX2, and the loader picks one. Neither has fused
// multiply-adds, so both give the same bits. ThreadSanitizer cannot run the loader's choice, and
// a build that is not optimised, or is told of a newer processor, needs none.
#if defined(__x86_64__) && defined(__linux__) && !defined(__clang__) && defined(__OPTIMIZE__) && \
    !defined(__SANITIZE_THREAD__) && !defined(__FP_FAST_FMA)
#define MVR_VECTORISED __attribute__((target_clones("default", "avx2")))
#else
#define MVR_VECTORISED
#endif
