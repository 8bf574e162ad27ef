// How the kernels of the block products reach their vectors and matrices.
#pragma once

#include <backends/cuda/blas/kernels/launches.hpp>
#include <mvreduce/detail/cuda/arch/matrix.cuh>
#include <mvreduce/detail/cuda/kernel/batch.cuh>
#include <mvreduce/detail/numeric/halves.hpp>

namespace mvr::cuda {

// An element in double precision.
template <class T>
__device__ __forceinline__ auto number(T x) {
  if constexpr (alignof(T) == 2) {
    return math::widened(math::decoded(x));
  } else {
    return math::widened(x);
  }
}

template <class T>
using NumberOf = decltype(math::widened(T{}));

// The vectors of one problem.
__device__ __forceinline__ VectorOperand of_problem(const SideOperand &side, unsigned problem) {
  VectorOperand vectors = side.vectors;
  if (vectors.first != nullptr) {
    vectors.first += problem * side.batch_step;
  } else {
    vectors.stride += problem * side.batch_step;
  }
  return vectors;
}

template <class Number>
__device__ __forceinline__ const Number *factors_of(const FactorsOperand &a,
                                                    const BlockTable &table, unsigned problem) {
  const std::uint64_t *words = a.entries.data != nullptr ? a.entries.data : table.words;
  return reinterpret_cast<const Number *>(words + a.entries.offset) + problem * a.batch_step;
}

// Alpha or beta times a number, rounded as on the CPU.
__device__ __forceinline__ double times(math::Z factor, double x) {
  return math::multiply(factor.re, x);
}
__device__ __forceinline__ math::Z times(math::Z factor, math::Z x) { return factor * x; }

template <class Number>
__device__ __forceinline__ Number scaled_a(const UpdateLaunch &launch, Number a) {
  return launch.scales_a ? times(launch.alpha, a) : a;
}

// `y` is zero if it has not been read.
template <class Number>
__device__ __forceinline__ Number scaled_y(const UpdateLaunch &launch, Number y) {
  return launch.scales_y ? times(launch.beta, y) : y;
}

__device__ __forceinline__ void add_product(double &sum, double a, double x) {
  sum = fma(a, x, sum);
}

__device__ __forceinline__ void add_product(math::Z &sum, math::Z a, math::Z x) {
  sum = {fma(-a.im, x.im, fma(a.re, x.re, sum.re)), fma(a.im, x.re, fma(a.re, x.im, sum.im))};
}

// Calls write(matrix, index, is_conjugated) for each place that an entry of the sums goes to.
template <class Write>
__device__ __forceinline__ void each_place(const SumsOperand &sums, unsigned problem, int i, int j,
                                           const Write &write) {
  if (sums.upper && i > j) return;
  const auto at = [&](int row, int column) {
    return row * sums.row_step + column * sums.column_step + problem * sums.batch_step;
  };
  write(sums.matrix, at(i, j), sums.swapped);
  if (sums.mirror.data != nullptr && (!sums.upper || i != j))
    write(sums.mirror, at(j, i), !sums.swapped);
}

template <class Number>
__device__ __forceinline__ void write_entry(const SumsOperand &sums, unsigned problem, int i, int j,
                                            Number value) {
  if (sums.upper && i == j) value = math::to<Number>(math::real(value));
  each_place(sums, problem, i, j,
             [&](const ResultOperand &to, std::int64_t at, bool is_conjugated) {
               write_result(to, at, is_conjugated ? math::conjugate(value) : value);
             });
}

// Writes one of the `parts` parts of an entry.
__device__ __forceinline__ void write_part(const SumsOperand &sums, unsigned problem, int i, int j,
                                           int part, int parts, double value) {
  if (part == 1 && sums.upper && i == j) value = 0;
  each_place(sums, problem, i, j,
             [&](const ResultOperand &to, std::int64_t at, bool is_conjugated) {
               write_result(to, at * parts + part, part == 1 && is_conjugated ? -value : value);
             });
}

// How the direct kernels read vectors of T.
template <class T, bool Vectorised>
struct Packing {
  static constexpr int width = pack_width<T, Vectorised>;
  using Elements = Pack<T, width, Vectorised>;

  // Zeros unless `wanted`, since every lane takes part in the product.
  __device__ __forceinline__ static Elements load(const char *first, std::int64_t inc,
                                                  std::int64_t pack, bool wanted) {
    Elements elements{};
    elements.template load<Load::or_keep>(first + pack * width * inc, inc, wanted);
    return elements;
  }
};

}  // namespace mvr::cuda
