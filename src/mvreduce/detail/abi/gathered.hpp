// The accessor of a gathered field, on both back ends. It loads an entry only when a body asks.
#pragma once

#include <mvreduce/detail/abi/body.hpp>
#include <mvreduce/detail/numeric/single.hpp>

namespace mvr::functors {

// What is read in place of a site that does not exist, so that no load needs a condition. Site -1
// reads zeros, and any other reads bytes that are NaN in every floating type.
struct alignas(16) StandIns {
  static constexpr int words = 1024;  // which hold the largest site

  // nvcc 12.4 would not run a constructor at compile time, so this is an aggregate.
  struct Ones {
    std::uint32_t word = ~0U;
  };

  MVR_INLINE static const char *of(std::int32_t number) {
    static constexpr StandIns all{};
    return reinterpret_cast<const char *>(&all) + (number == -1 ? 0 : sizeof all.zeros);
  }

  std::uint32_t zeros[words];
  Ones nans[words];
};

template <class Pair>
MVR_INLINE math::C as_floats(Pair integers) {
#ifdef __CUDA_ARCH__
  // The GPU's unit for conversions is slow, so it gets only one of the two. The other is added to
  // the bits of 1.5 * 2^23, whose last place is worth 1.
  if constexpr (sizeof integers == sizeof(int)) {
    constexpr float shift = 0x1.8p23F;
    const int im = detail::bit_cast<int>(integers) >> 16;
    return {static_cast<float>(integers.re), __int_as_float(__float_as_int(shift) + im) - shift};
  }
#endif
  return {static_cast<float>(integers.re), static_cast<float>(integers.im)};
}

template <class V>
class GatheredSite {
  using Value = typename V::Value;
  using Stored = typename V::Format::Stored;
  static constexpr int size = sizeof(Stored), site_bytes = V::components * size;

 public:
  // Site `number` of a field of so many sites.
  MVR_INLINE GatheredSite(const char *field, std::int64_t sites, std::int64_t number)
      : start_(field) {
    if constexpr (V::is_grouped) {
      place_ = V::Format::order().place(number, sites, size);
    } else {
      start_ += number * site_bytes;
    }
  }

  // All of its runs and its scale are then read from the start of the field.
  MVR_INLINE void collapse() { place_ = {}; }

  // Element c. `Entry` numbers all that the functor gathers.
  template <int Entry>
  [[nodiscard]] MVR_INLINE Value at(int c) const {
    const Stored stored = load(c);
    if constexpr (V::has_scales) {
      const float scale = *reinterpret_cast<const float *>(start_ + place_.scale);
      if constexpr (std::is_class_v<Stored>) {
        return math::single::multiply(as_floats(stored), scale);
      } else {
        return math::single::multiply(static_cast<float>(stored), scale);
      }
    } else {
      return stored;
    }
  }

 private:
  [[nodiscard]] MVR_INLINE Stored load(int c) const {
    constexpr detail::Order order = V::Format::order();
    if constexpr (!V::is_grouped) {
      return from_run<(site_bytes | 16) & -(site_bytes | 16)>(start_, c);
    } else if (c >= order.site - order.rest()) {
      return from_run<order.rest_word_bytes(size)>(start_ + place_.rest, c % order.together);
    } else {
      const char *run = start_ + place_.first + c / order.together * place_.step;
      return from_run<order.word_bytes(size)>(run, c % order.together);
    }
  }

  // Element k of a run that is aligned to `Bytes`. On the GPU this loads the whole word, so that
  // the elements in one word share a load.
  template <int Bytes>
  MVR_INLINE static Stored from_run(const char *run, int k) {
    Stored stored;
#ifdef __CUDA_ARCH__
    __builtin_assume(__isGlobal(run));
    using Word = std::conditional_t<
        Bytes == 16, uint4,
        std::conditional_t<Bytes == 8, uint2,
                           std::conditional_t<Bytes == 4, unsigned, unsigned short>>>;
    Word word = reinterpret_cast<const Word *>(run)[k * size / Bytes];
    // Without these the compiler would load each small element by itself.
    if constexpr (Bytes == 16 && size < 8)
      asm("" : "+r"(word.x), "+r"(word.y), "+r"(word.z), "+r"(word.w));
    if constexpr (Bytes == 8 && size < 8) asm("" : "+r"(word.x), "+r"(word.y));
    memcpy(&stored, reinterpret_cast<const char *>(&word) + k * size % Bytes, size);
#else
    memcpy(static_cast<void *>(&stored), run + std::int64_t{k} * size, size);
#endif
    return stored;
  }

  const char *start_;
  detail::Order::Place place_{};
};

// The site numbers are 32-bit integers, which keeps the arithmetic on addresses short.
template <class V>
struct GatheredField {
  const char *first;
  std::uint32_t sites;    // at most INT32_MAX
  std::int64_t *outside;  // takes any number, other than -1, for which there is no site

  template <class Integer>
  [[nodiscard]] MVR_INLINE GatheredSite<V> site(Integer given) const {
    const std::int64_t number = given;
    const auto low = static_cast<std::int32_t>(number);
    const bool exists = low == number && static_cast<std::uint32_t>(low) < sites;
    *outside = exists || number == -1 ? *outside : number;
    const char *from = exists ? first : StandIns::of(low == number ? low : 0);
    // In a field of no sites, every run of site 0 is at the start.
    GatheredSite<V> found(from, exists ? sites : 0U, exists ? static_cast<std::uint32_t>(low) : 0U);
    if constexpr (V::is_grouped && V::Format::order().group != detail::Order::all_sites) {
      if (!exists) found.collapse();
    }
    return found;
  }
};

}  // namespace mvr::functors
