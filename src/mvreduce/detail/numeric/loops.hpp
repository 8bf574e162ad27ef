// The loops of the large contractions within a site. Their factors and sums have places in one
// array, and a team works on that: one thread on the CPU, and several on the GPU.
#pragma once

#include <mvreduce/detail/numeric/halves.hpp>
#include <mvreduce/detail/numeric/products.hpp>

namespace mvr::math {

// A turn swaps the parts of a complex value, and then changes their signs. So it stands for a
// conjugation and a power of i. A real value only has its sign changed.
inline constexpr unsigned negates_real = 1, negates_imag = 2, swaps_parts = 4;

// One side of a tile of sums: `Count` factors for each term. The bits `Always` are set in the turn
// of every factor, and only the bits `Sometimes` have to be looked up.
template <class T, int Count, unsigned Always, unsigned Sometimes>
struct Factors {
  using Value = T;
  static constexpr int count = Count;

  MVR_INLINE static T turned(T x, unsigned turn) {
    if constexpr (std::is_class_v<T>) {
      const bool swaps = ((Always | (turn & Sometimes)) & swaps_parts) != 0;
      return {with_sign<negates_real>(swaps ? x.im : x.re, turn),
              with_sign<negates_imag>(swaps ? x.re : x.im, turn)};
    } else {
      return with_sign<negates_real>(x, turn);
    }
  }

 private:
  template <unsigned Bit, class Real>
  MVR_INLINE static Real with_sign(Real x, unsigned turn) {
    if constexpr ((Sometimes & Bit) == 0) return (Always & Bit) != 0 ? -x : x;
    using Bits = std::conditional_t<sizeof x == 8, std::uint64_t, std::uint32_t>;
    const Bits sign = static_cast<Bits>(turn / Bit) << (8 * sizeof x - 1);
    return bit_cast<Real>(bit_cast<Bits>(x) ^ sign);
  }
};

MVR_INLINE constexpr int greatest_divisor(int number, int limit) {
  while (number % limit != 0) --limit;
  return limit;
}

// A tile has a sum for each left factor with each right one. For each tile, and within that for
// each term, the table has a row: 8 times the place of each factor, plus its turn. The sums get the
// places from `first` on, tile after tile.
template <class Sum, class Left, class Right, int Terms>
struct Loop {
  static constexpr int factors = Left::count + Right::count;
  static constexpr int pitch = factors <= 2 ? 2 : factors <= 4 ? 4 : 8;
  // The rows that are loaded at once, while those before them are used.
  static constexpr int rows = greatest_divisor(Terms, factors == 2 ? 8 : 4), chunks = Terms / rows;
  struct alignas((2 * pitch * rows | 16) & -(2 * pitch * rows | 16)) Chunk {
    std::uint16_t at[rows][pitch];
  };

  const std::uint16_t *table;
  int tiles, first;
};

// The type of the places, `Held`, is wide enough for every value.
template <class Held>
struct alignas(sizeof(Held)) Place {
  Held value;

  template <class T>
  MVR_INLINE void put(T x) {
    if constexpr (std::is_floating_point_v<T> || std::is_same_v<T, C> || std::is_same_v<T, Z>) {
      value = to<Held>(x);
    } else {
      put(decoded(x));
    }
  }

  template <class T>
  [[nodiscard]] MVR_INLINE T get() const {
    if constexpr (std::is_class_v<Held> && !std::is_class_v<T>) {
      return static_cast<T>(value.re);
    } else {
      return static_cast<T>(value);
    }
  }
};

// `index` is 2 times a place, plus 1 for an imaginary part.
template <class Held>
MVR_INLINE double part_at(const Place<Held> *places, unsigned index) {
  if constexpr (std::is_class_v<Held>) {
    return reinterpret_cast<const decltype(Held::re) *>(places)[index];
  } else {
    return places[index / 2].value;
  }
}

template <class Sum, class A, class B, class Step>
MVR_INLINE void add_product(Sum &sum, A a, B b, const Step &step) {
  sum = step(sum, a, b);
}

#if !defined(__CUDACC__) && !defined(__clang__)
// GCC does not vectorise a product that must not be fused, so this spells out the same operations.
template <class T, class Step>
MVR_INLINE void add_product(Complex<T> &sum, Complex<T> a, Complex<T> b, const Step & /*step*/) {
  using Pair [[gnu::vector_size(sizeof sum)]] = T;
  const Pair total =
      Pair{sum.re, sum.im} + (a.re * Pair{b.re, b.im} + Pair{-a.im, a.im} * Pair{b.im, b.re});
  sum = {total[0], total[1]};
}
#endif

// Adds the term that a row of the table describes to each sum of a tile.
template <class Left, class Right, class Held, class Sum, class Step>
MVR_INLINE void add_term(Sum *sums, const Place<Held> *places, const std::uint16_t *row,
                         const Step &step) {
  typename Left::Value left[Left::count];
  typename Right::Value right[Right::count];
  MVR_UNROLLED
  for (int i = 0; i < Left::count; ++i, ++row)
    left[i] = Left::turned(places[*row / 8].template get<typename Left::Value>(), *row);
  MVR_UNROLLED
  for (int j = 0; j < Right::count; ++j, ++row)
    right[j] = Right::turned(places[*row / 8].template get<typename Right::Value>(), *row);
  MVR_UNROLLED
  for (int k = 0; k < Left::count * Right::count; ++k)
    add_product(sums[k], left[k / Right::count], right[k % Right::count], step);
}

// Takes every `shares`-th tile. `step(sum, a, b)` gives sum + a b.
template <class Held, class Sum, class Left, class Right, int Terms, class Step>
MVR_INLINE void contract(Place<Held> *places, const Loop<Sum, Left, Right, Terms> &loop,
                         const Step &step, int share, int shares) {
  using Own = Loop<Sum, Left, Right, Terms>;
  constexpr int count = Left::count * Right::count;
  if (share >= loop.tiles) return;
  const auto *chunks = reinterpret_cast<const typename Own::Chunk *>(loop.table);
  auto next = chunks[share * Own::chunks];
  MVR_ROLLED
  for (int tile = share; tile < loop.tiles; tile += shares) {
    Sum sums[count];
    MVR_UNROLLED
    for (Sum &sum : sums) sum = no_terms<Sum>();
    const int after_tile = tile + shares < loop.tiles ? (tile + shares) * Own::chunks : 0;
    MVR_ROLLED
    for (int done = 1; done <= Own::chunks; ++done) {
      const auto chunk = next;
      next = chunks[done < Own::chunks ? tile * Own::chunks + done : after_tile];
      MVR_UNROLLED
      for (int row = 0; row < Own::rows; ++row)
        add_term<Left, Right>(sums, places, chunk.at[row], step);
    }
    MVR_UNROLLED
    for (int k = 0; k < count; ++k) places[loop.first + tile * count + k].put(sums[k]);
  }
}

// A team of one thread. cuda/sites/teams.cuh has the same members for a team of several.
template <class Held, int Places>
class Alone {
 public:
  MVR_INLINE Alone() {}

  template <class T>
  MVR_INLINE void put(int place, T x) {
    places_[place].put(x);
  }
  template <class T>
  [[nodiscard]] MVR_INLINE T get(int place) const {
    return places_[place].template get<T>();
  }

  // Puts the components of a site in the places from `first` on.
  template <class Site>
  MVR_INLINE void stage(const Site &site, int first) {
    for (int c = 0; c < Site::size; ++c) put(first + c, site[c]);
  }

  // Comes before and after the loops.
  MVR_INLINE static void meet() {}

  template <class AnyLoop, class Step>
  MVR_INLINE void contract(const AnyLoop &loop, const Step &step) {
    math::contract(places_, loop, step, 0, 1);
  }

  // Hands on the real terms of the sums of arrays, which are these parts.
  template <class At>
  MVR_INLINE void put_terms(const std::uint16_t *parts, int count, const At &at) const {
    for (std::int64_t i = 0; i < count; ++i)
      at.array[i * (1 + at.array_gap)] = part_at(places_, parts[i]);
  }

 private:
  Place<Held> places_[Places];
};

template <class At, class = void>
inline constexpr bool has_team = false;
template <class At>
inline constexpr bool has_team<At, std::void_t<decltype(At::team)>> = true;

// The team that the skeleton has put in `at`, or else one thread.
template <class Held, int Places, class At>
MVR_INLINE auto team_of([[maybe_unused]] const At &at) {
  if constexpr (has_team<At>) {
    return at.team;
  } else {
    return Alone<Held, Places>();
  }
}

// The value at a place, as the type in which it was put there.
template <class T, class Team>
MVR_INLINE T held(const Team &team, int place) {
  return team.template get<T>(place);
}

}  // namespace mvr::math
