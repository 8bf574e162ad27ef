// The functions by which a descriptor gives the runtime a functor's CPU code. K is its kernel body.
#pragma once

#include <mvreduce/detail/cpu/chunks.hpp>
#include <mvreduce/detail/cpu/sites.hpp>

#include <cstdint>
#include <cstring>
#include <new>

namespace mvr::cpu {

// AccumulatorInfo::reset.
template <class Accumulator>
void reset(void *accumulators, std::int64_t count) {
  for (std::int64_t v = 0; v < count; ++v)
    new (static_cast<Accumulator *>(accumulators) + v) Accumulator();
}

// AccumulatorInfo::merge.
template <class Accumulator>
void merge(void *earlier, const void *later, std::int64_t count, std::int64_t shift) {
  for (std::int64_t v = 0; v < count; ++v) {
    Accumulator shifted = static_cast<const Accumulator *>(later)[v];
    shifted.shift(shift);
    static_cast<Accumulator *>(earlier)[v].merge(shifted);
  }
}

// AccumulatorInfo::finalise.
template <class K, class Summation>
MVR_INLINE void finalise(const detail::Call &call, std::int64_t first, std::int64_t count,
                         const void *accumulators) {
  const auto *whole =
      static_cast<const typename K::template Accumulator<Summation> *>(accumulators);
  for (std::int64_t v = first; v < first + count; ++v, ++whole) {
    // A projection's results are its sums, and there each weight counts as a vector.
    const auto coefficients =
        K::projects ? typename K::Coefficients{} : coefficients_of<K>(call.coefficients, v);
    functors::finalised<K>(coefficients, *whole, call.length())
        .each([&](auto at, const auto &value) {
          std::memcpy(static_cast<char *>(call.results[decltype(at)::position]) + v * sizeof value,
                      &value, sizeof value);
        });
  }
}

// Functor::is_live.
template <class K>
bool is_live(const detail::Call &call, std::int64_t vector) {
  return K::is_live(coefficients_of<K>(call.coefficients, vector));
}

// On x86-64 only a function that is marked for them can inline the conversions of halves.
template <class Work, class... Arguments>
struct WithHalves {
  MVR_CONVERTS_HALVES static void run(Arguments... arguments) {
    Work::template run<16>(arguments...);
  }
  template <InstructionSet Set>
  static constexpr auto version() {
    return run;
  }
};

// For work with fused multiply-adds. The baseline of x86-64 leaves those to the C library.
template <class Work, class Baseline, class... Arguments>
struct WithFma {
  MVR_FOR_FMA static void run(Arguments... arguments) {
    if (fuses_products()) return Baseline::template version<baseline>()(arguments...);
    Work::template run<32>(arguments...);
  }
  template <InstructionSet Set>
  static constexpr auto version() -> void (*)(Arguments...) {
    if constexpr (MVR_HAS_WIDER_TARGETS && Set != baseline) return run;
    return Baseline::template version<baseline>();
  }
};

// Kernel::code.
template <class K, class Summation, InstructionSet Widest, bool HasHalves = false>
class Compiled {
  static constexpr bool by_components =
      K::is_componentwise && std::is_same_v<Summation, reducers::Plain>;
  static constexpr bool splits = K::takes_sites && SiteTerms<K>::has_arrays && !by_components;

  template <class Work, InstructionSet Limit, class... More>
  using All = std::conditional_t<HasHalves, WithHalves<Work, const Rows &, More...>,
                                 Versions<Work, Limit, const Rows &, More...>>;

  template <InstructionSet Set>
  static constexpr auto version() -> void (*)(const Rows &) {
    if constexpr (splits) {
      using Usual = All<SiteTerms<K>, Widest, SiteTerms<K> &>;
      using Own =
          std::conditional_t<K::fuses, WithFma<SiteTerms<K>, Usual, const Rows &, SiteTerms<K> &>,
                             Usual>;
      return walk_sites<K, Summation, Own::template version<Set>()>;
    } else if constexpr (by_components) {
      // Few sites fill a whole number of wider registers.
      return All<WalkComponents<K>, std::min(Widest, avx2)>::template version<Set>();
    } else {
      return All<WalkChunks<K, Summation, HasHalves>, Widest>::template version<Set>();
    }
  }

  static constexpr decltype(Code::find_outside) finder() {
    if constexpr (K::gathered_entries > 0) return find_outside<K, SiteTerms<K>::sites>;
    return nullptr;
  }

  // Code that is compiled at run time needs only the version for the processor at hand.
#ifdef MVR_INSTRUCTION_SET
  static constexpr auto narrowest = static_cast<InstructionSet>(MVR_INSTRUCTION_SET),
                        widest = narrowest;
#else
  static constexpr InstructionSet narrowest = baseline, widest = avx512;
#endif

 public:
  static constexpr Code code{
      {version<narrowest>(), version<std::clamp(avx2, narrowest, widest)>(), version<widest>()},
      splits ? SiteTerms<K>::sites : 0,
      finder()};
};

}  // namespace mvr::cpu
