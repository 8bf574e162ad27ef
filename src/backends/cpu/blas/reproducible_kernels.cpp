#include <mvreduce/detail/numeric/contraction.hpp>
// What follows is compiled under it.
#include <backends/cpu/blas/kernels.hpp>
#include <backends/cpu/processor.hpp>
#include <mvreduce/detail/cpu/sinks.hpp>

#include <algorithm>

namespace mvr::cpu {
namespace {

using std::int64_t;

template <class Number>
constexpr int parts_of = std::is_class_v<Number> ? 2 : 1;

template <class Number>
MVR_INLINE void add_products(Stretches x, Stretches y, int length, void *sums, int64_t ld) {
  using Sum = std::conditional_t<parts_of<Number> == 2, reducers::ComplexSum<reducers::BinnedSum>,
                                 reducers::BinnedSum>;
  const int elements = length / parts_of<Number>;
  Room<Number, chunk_elements> terms;
  for (int j = 0; j < y.count; ++j) {
    for (int i = 0; i < x.count; ++i) {
      for (int first = 0; first < elements; first += chunk_elements) {
        const Number *xs = static_cast<const Number *>(x.at[i]) + first;
        const Number *ys = static_cast<const Number *>(y.at[j]) + first;
        const int count = std::min<int>(chunk_elements, elements - first);
        for (int e = 0; e < count; ++e)
          assign(terms.at[e], math::multiply(math::conjugate(xs[e]), ys[e]));
        accumulate(static_cast<Sum *>(sums)[i + j * ld], terms.at, count);
      }
    }
  }
}

template <class Number>
MVR_INLINE void add_multiples(Stretches x, Stretches y, int length, const double *a, int64_t ld) {
  for (int j = 0; j < y.count; ++j) {
    auto *sums = static_cast<Number *>(const_cast<void *>(y.at[j]));
    for (int i = 0; i < x.count; ++i) {
      const auto *xs = static_cast<const Number *>(x.at[i]);
      const Number factor = reinterpret_cast<const Number *>(a)[i + j * ld];
      for (int e = 0; e < length / parts_of<Number>; ++e) sums[e] += math::multiply(factor, xs[e]);
    }
  }
}

template <class Number>
constexpr BlockKernels kernels{
    [](Stretches x, Stretches y, int length, void *sums, int64_t ld) {
      vectorised([&](auto /*width*/)
                     MVR_INLINE_LAMBDA { add_products<Number>(x, y, length, sums, ld); });
    },
    [](Stretches x, Stretches y, int length, const double *a, int64_t ld) {
      vectorised([&](auto /*width*/)
                     MVR_INLINE_LAMBDA { add_multiples<Number>(x, y, length, a, ld); });
    },
    false, false};

}  // namespace

const BlockKernels &reproducible_kernels(int parts) {
  return parts == 2 ? kernels<math::Z> : kernels<double>;
}

}  // namespace mvr::cpu
