// How code is compiled for wider vector registers than the build's target has.
#pragma once

#include <mvreduce/detail/abi/cpu.hpp>

#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"  // not every functor can be vectorised
#endif

// Everything that such code calls must be inlined, or it is not compiled for the wider registers.
#define MVR_INLINE_LAMBDA MVR_ALWAYS_INLINED

#if defined(__x86_64__) && defined(__OPTIMIZE__)
#define MVR_HAS_WIDER_TARGETS 1
#define MVR_FOR_AVX2 __attribute__((target("avx2,f16c")))
#define MVR_FOR_FMA __attribute__((target("avx2,f16c,fma")))
#ifdef __clang__
#define MVR_FOR_AVX512 \
  __attribute__((target("avx512f,avx512vl,avx512dq,avx512bw"), min_vector_width(512)))
#else
#define MVR_FOR_AVX512 \
  __attribute__((target("avx512f,avx512vl,avx512dq,avx512bw,f16c,prefer-vector-width=512")))
#endif
#else
#define MVR_HAS_WIDER_TARGETS 0
#define MVR_FOR_AVX2
#define MVR_FOR_FMA
#define MVR_FOR_AVX512
#endif

namespace mvr::cpu {

// Whether code for registers of this width is worth the time that it takes to compile it for speed.
// Few x86-64 processors have nothing wider than the baseline.
template <int Bytes>
inline constexpr bool is_tuned =
#ifdef __OPTIMIZE__
    Bytes > 16 || !MVR_HAS_WIDER_TARGETS;
#else
    false;
#endif

// Pass one by reference, since by value its ABI would depend on the target.
template <class T, int Bytes>
struct VectorOf {
  using Type [[gnu::vector_size(Bytes)]] = T;
};

// AVX-512 has fused multiply-adds, and under -ffp-contract=fast clang uses them whatever the
// pragmas say. No macro tells of that option, so this tries a product that is not exact.
MVR_INLINE bool fuses_products() {
#if defined(__clang__) && defined(__x86_64__)
  double factor = 1 + 0x1p-30, square = 1 + 0x1p-29;
  asm("" : "+x"(factor), "+x"(square));
  return factor * factor - square != 0;
#else
  return false;
#endif
}

// The versions of Work::run<Bytes>(arguments...), up to the one for `Widest`.
template <class Work, InstructionSet Widest, class... Arguments>
struct Versions {
  static void for_baseline(Arguments... arguments) { Work::template run<16>(arguments...); }
  MVR_FOR_AVX2 static void for_avx2(Arguments... arguments) {
    Work::template run<32>(arguments...);
  }
  MVR_FOR_AVX512 static void for_avx512(Arguments... arguments) {
    if (fuses_products()) return for_avx2(arguments...);
    Work::template run<64>(arguments...);
  }

  template <InstructionSet Set>
  static constexpr auto version() -> void (*)(Arguments...) {
    if constexpr (!MVR_HAS_WIDER_TARGETS || Set == baseline || Widest == baseline) {
      return for_baseline;
    } else if constexpr (Set == avx2 || Widest == avx2) {
      return for_avx2;
    } else {
      return for_avx512;
    }
  }
};

}  // namespace mvr::cpu
