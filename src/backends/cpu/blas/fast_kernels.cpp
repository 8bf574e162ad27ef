// This is the one source whose products may be fused, since none of its results is reproducible.
#ifdef __clang__
#pragma clang fp contract(fast)
#else
#pragma GCC optimize("fp-contract=fast")
#endif

#include <backends/cpu/blas/kernels.hpp>
#include <backends/cpu/processor.hpp>

#include <utility>

#define MVR_EACH _Pragma("GCC unroll 8")

namespace mvr::cpu {
namespace {

using std::int64_t;

// A vector register. It is passed by reference, since by value its ABI would depend on the target.
template <class Real, int Lanes, class Indices = std::make_index_sequence<Lanes>>
struct Register;

template <class Real, int Lanes, std::size_t... L>
struct Register<Real, Lanes, std::index_sequence<L...>> {
  using Reals = typename VectorOf<Real, Lanes * sizeof(Real)>::Type;
  Reals value;

  template <class T>
  MVR_INLINE void load(const T *from) {
    if constexpr (std::is_same_v<T, Real>) {
      std::memcpy(&value, from, sizeof value);
    } else {
      value = Reals{from[L]...};
    }
  }
  MVR_INLINE void store(Real *to) const { std::memcpy(to, &value, sizeof value); }

  MVR_INLINE void swap_parts() { value = Reals{value[L ^ 1]...}; }
  MVR_INLINE void conjugate() { value *= Reals{Real(L % 2 == 0 ? 1 : -1)...}; }

  [[nodiscard]] MVR_INLINE Real sum() const {
    if constexpr (Lanes == 2) {
      return value[0] + value[1];
    } else {
      Register<Real, Lanes / 2> low{}, high{};
      std::memcpy(&low, &value, sizeof low);
      std::memcpy(&high, reinterpret_cast<const char *>(&value) + sizeof low, sizeof high);
      low.value += high.value;
      return low.sum();
    }
  }
};

// One part of an inner product of floats whose sum in float has overflowed.
[[gnu::noinline]] double in_double(const void *xs, const void *ys, int length, bool is_imaginary) {
  const auto *x = static_cast<const float *>(xs), *y = static_cast<const float *>(ys);
  double sum = 0;
  for (int e = 0; e < length; ++e)
    sum += double{x[e]} * (!is_imaginary ? y[e] : e % 2 == 0 ? y[e + 1] : -y[e - 1]);
  return sum;
}

// Calls body(first, size) for tiles that cover `count`, where `size` is a compile-time constant.
template <int Maximum, class Body>
MVR_INLINE void in_tiles(int count, const Body &body) {
  int first = 0;
  // Two tiles of 4 are quicker than one of 6 and one of 2.
  for (; first + Maximum <= count && (Maximum != 6 || count - first != 8); first += Maximum)
    body(first, std::integral_constant<int, Maximum>());
  if constexpr (Maximum > 4) {
    for (; first + 4 <= count; first += 4) body(first, std::integral_constant<int, 4>());
  }
  if constexpr (Maximum > 2) {
    for (; first + 2 <= count; first += 2) body(first, std::integral_constant<int, 2>());
  }
  if constexpr (Maximum > 1) {
    if (first < count) body(first, std::integral_constant<int, 1>());
  }
}

// The sums of a tile fill three quarters of the 16 registers, or of AVX-512's 32.
template <class Real, int Bytes, int Parts>
struct Tiles {
  static constexpr int lanes = Bytes / sizeof(Real);
  static constexpr bool is_wide = Bytes == 64, in_float = std::is_same_v<Real, float>;
  using R = Register<Real, lanes>;

  MVR_INLINE static void add_products(Stretches x, Stretches y, int length, void *sums,
                                      int64_t ld) {
    auto *matrix = static_cast<double *>(sums);
    if (!in_float && x.are_floats) return products<float, 4, 1>(x, y, length, matrix, ld);
    products<Real, is_wide || Parts == 1 ? 4 : 3, is_wide ? 6 / Parts : 4 - Parts>(x, y, length,
                                                                                   matrix, ld);
  }

  MVR_INLINE static void add_multiples(Stretches x, Stretches y, int length, const double *a,
                                       int64_t ld) {
    if (!in_float && x.are_floats) return multiples<float, 1>(x, y, length, a, ld);
    multiples<Real, 6 / Parts>(x, y, length, a, ld);
  }

 private:
  // This pays on an EPYC with AVX-512. One with only AVX2 is a tenth quicker without it.
  template <class T>
  MVR_INLINE static void prefetch_beyond(const T *element) {
    if (!is_wide) return;
    const auto address = reinterpret_cast<std::uintptr_t>(element);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch(reinterpret_cast<void *>(address + detail::tuning::cpu::prefetched_bytes));
  }

  // With x and y as vectors of reals, <x, y> is x . y + i conj(x) . (y with its parts swapped).
  template <class T, int Down, int Across>
  MVR_INLINE static void products(Stretches x, Stretches y, int length, double *matrix,
                                  int64_t ld) {
    in_tiles<Across>(y.count, [&](int first_j, auto across) MVR_INLINE_LAMBDA {
      in_tiles<Down>(x.count, [&](int first_i, auto down) MVR_INLINE_LAMBDA {
        constexpr int rows = decltype(down)::value, columns = decltype(across)::value * Parts;
        R sums[rows][columns] = {};
        for (int64_t e = 0; e < length; e += lanes) {
          R xs[rows], of_y{};
          MVR_EACH
          for (int i = 0; i < rows; ++i) {
            const T *from = static_cast<const T *>(x.at[first_i + i]) + e;
            xs[i].load(from);
            if (columns == Parts) prefetch_beyond(from);
          }
          MVR_EACH
          for (int c = 0; c < columns; ++c) {
            if (c % Parts == 0) of_y.load(static_cast<const Real *>(y.at[first_j + c / Parts]) + e);
            if (c % Parts == 1) of_y.swap_parts();
            MVR_EACH
            for (int i = 0; i < rows; ++i) sums[i][c].value += xs[i].value * of_y.value;
          }
        }
        MVR_EACH
        for (int c = 0; c < columns; ++c) {
          double *column = matrix + (first_i + (first_j + c / Parts) * ld) * Parts + c % Parts;
          MVR_EACH
          for (int64_t i = 0; i < rows; ++i) {
            if (c % Parts == 1) sums[i][c].conjugate();
            const double sum = sums[i][c].sum();
            column[i * Parts] += !in_float || std::isfinite(sum)
                                     ? sum
                                     : in_double(x.at[first_i + i], y.at[first_j + c / Parts],
                                                 length, c % Parts == 1);
          }
        }
      });
    });
  }

  // The real and the imaginary parts of the factors have sums of their own.
  template <class T, int Across>
  MVR_INLINE static void multiples(Stretches x, Stretches y, int length, const double *a,
                                   int64_t ld) {
    in_tiles<Across>(y.count, [&](int first_j, auto across) MVR_INLINE_LAMBDA {
      constexpr int columns = decltype(across)::value * Parts;
      constexpr int rows = is_wide ? 4 : columns == 1 ? 8 : columns == 2 ? 4 : 2;
      Real factors[detail::tuning::cpu::panel_vectors][columns];
      for (int64_t i = 0; i < x.count; ++i) {
        for (int c = 0; c < columns; ++c)
          factors[i][c] =
              static_cast<Real>(a[(i + (first_j + c / Parts) * ld) * Parts + c % Parts]);
      }
      for (int64_t e = 0; e < length; e += int64_t{rows} * lanes) {
        R sums[rows][columns] = {};
        // Several y are too many streams for the processor to prefetch by itself.
        MVR_EACH
        for (int c = 0; c < (columns > Parts ? columns : 0); c += Parts) {
          MVR_EACH
          for (int r = 0; r < rows * lanes; r += 64 / sizeof(Real))
            __builtin_prefetch(static_cast<const Real *>(y.at[first_j + c / Parts]) + e + r);
        }
        for (int64_t i = 0; i < x.count; ++i) {
          R xs[rows];
          MVR_EACH
          for (int64_t r = 0; r < rows; ++r) {
            const T *from = static_cast<const T *>(x.at[i]) + e + r * lanes;
            xs[r].load(from);
            if (columns == Parts && r * lanes * sizeof(T) % 64 == 0) prefetch_beyond(from);
          }
          MVR_EACH
          for (int c = 0; c < columns; ++c) {
            const Real factor = factors[i][c];
            MVR_EACH
            for (int r = 0; r < rows; ++r) sums[r][c].value += xs[r].value * factor;
          }
        }
        MVR_EACH
        for (int c = 0; c < columns; c += Parts) {
          auto *to = static_cast<Real *>(const_cast<void *>(y.at[first_j + c / Parts])) + e;
          MVR_EACH
          for (int64_t r = 0; r < rows; ++r) {
            R sum{};
            sum.load(to + r * lanes);
            sum.value += sums[r][c].value;
            if constexpr (Parts == 2) {
              sums[r][c + 1].conjugate();
              sums[r][c + 1].swap_parts();
              sum.value += sums[r][c + 1].value;
            }
            sum.store(to + r * lanes);
          }
        }
      }
    });
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a name and an attribute
#define MVR_DEFINE_KERNELS(Name, bytes, target)                                             \
  template <class Real, int Parts>                                                          \
  struct Name {                                                                             \
    target static void add_products(Stretches x, Stretches y, int length, void *sums,       \
                                    int64_t ld) {                                           \
      Tiles<Real, bytes, Parts>::add_products(x, y, length, sums, ld);                      \
    }                                                                                       \
    target static void add_multiples(Stretches x, Stretches y, int length, const double *a, \
                                     int64_t ld) {                                          \
      Tiles<Real, bytes, Parts>::add_multiples(x, y, length, a, ld);                        \
    }                                                                                       \
    static constexpr BlockKernels kernels{add_products, add_multiples, true,                \
                                          std::is_same_v<Real, float>};                     \
  };
// NOLINTEND(bugprone-macro-parentheses)

MVR_DEFINE_KERNELS(Baseline, 16, )
#ifdef __x86_64__
MVR_DEFINE_KERNELS(Avx2, 32, __attribute__((target("avx2,fma"))))
MVR_DEFINE_KERNELS(Avx512, 64, __attribute__((target("avx512f,fma"))))
#endif

template <class Real, int Parts>
const BlockKernels &widest_kernels() {
#ifdef __x86_64__
  if (instruction_set == avx512) return Avx512<Real, Parts>::kernels;
  if (instruction_set == avx2) return Avx2<Real, Parts>::kernels;
#endif
  return Baseline<Real, Parts>::kernels;
}

}  // namespace

const BlockKernels &fast_kernels(int parts, bool in_float) {
  if (in_float) return parts == 2 ? widest_kernels<float, 2>() : widest_kernels<float, 1>();
  return parts == 2 ? widest_kernels<double, 2>() : widest_kernels<double, 1>();
}

}  // namespace mvr::cpu
