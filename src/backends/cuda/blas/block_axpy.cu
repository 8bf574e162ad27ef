// Y += X A: on the ordinary units for a few vectors of Y, and on the matrix units for more.
// These do not let the next kernel start early: with few blocks it would land unevenly, which costs
// 20% at 49,152 rows.
#include <backends/cuda/blas/blocks.hpp>
#include <backends/cuda/blas/packing.cuh>
#include <runtime/blocks.hpp>

namespace mvr::cuda {
namespace {

using BlockTable = Table<block_table_words>;

template <class Number>
__device__ __forceinline__ const Number *factors_of(const CoefficientOperand &a,
                                                    const BlockTable &table) {
  return reinterpret_cast<const Number *>((a.data != nullptr ? a.data : table.words) + a.offset);
}

__device__ __forceinline__ void add_product(double &sum, double a, double x) {
  sum = fma(a, x, sum);
}

__device__ __forceinline__ void add_product(math::Z &sum, math::Z a, math::Z x) {
  sum = {fma(-a.im, x.im, fma(a.re, x.re, sum.re)), fma(a.im, x.re, fma(a.re, x.im, sum.im))};
}

template <class T>
__device__ __forceinline__ T from_lane(T value, int lane) {
  return Words<T>::shuffled(value,
                            [&](std::uint64_t word) { return __shfl_sync(~0U, word, lane); });
}

// A thread has one pack of each of Columns vectors of Y, and loads Steps vectors of X at once.
template <class T, bool Vectorised, int Columns, int Steps>
__global__ void __launch_bounds__(block_threads)
    update_few(const __grid_constant__ BlockLaunch launch, const CoefficientOperand a,
               const __grid_constant__ BlockTable table) {
  using P = Packing<T, Vectorised>;
  using Number = typename P::Number;
  wait_for_earlier_kernels();
  const std::int64_t pack = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const bool exists = pack < launch.n / P::width;
  const int lane = static_cast<int>(threadIdx.x % warp_threads);
  const auto *factors = factors_of<Number>(a, table);

  typename P::Elements y[Columns];
  Number sums[Columns][P::width] = {};
#pragma unroll
  for (int j = 0; j < Columns; ++j) {
    y[j] = P::load(first_of(launch.y, table, min(j, launch.k - 1)), launch.y.inc, pack,
                   exists && j < launch.k);
  }
#pragma unroll 1
  for (int first = 0; first < launch.m; first += Steps) {
    // Each lane looks up one vector and one factor for the warp, so that no load waits for another.
    const int i = first + lane / Columns, nearest = min(i, launch.m - 1);
    const char *mine = first_of(launch.x, table, nearest);
    const Number found = factors[nearest + min(lane % Columns, launch.k - 1) * launch.column_step];
    typename P::Elements x[Steps];
#pragma unroll
    for (int step = 0; step < Steps; ++step) {
      x[step] = P::load(from_lane(mine, step * Columns), launch.x.inc, pack,
                        exists && first + step < launch.m);
    }
    keep_loads_above();
#pragma unroll
    for (int at = 0; at < Steps * Columns; ++at) {
      const int j = at % Columns;
      const Number factor = from_lane(math::where(i < launch.m, found, Number{}), at);
#pragma unroll
      for (int e = 0; e < P::width; ++e)
        add_product(sums[j][e], factor, math::widened(x[at / Columns].elements[e]));
    }
  }
#pragma unroll
  for (int j = 0; j < Columns; ++j) {
    if (j >= launch.k || !exists) break;
#pragma unroll
    for (int e = 0; e < P::width; ++e)
      y[j].elements[e] = math::to<T>(math::widened(y[j].elements[e]) + sums[j][e]);
    y[j].store(first_of(launch.y, table, j) + pack * P::width * launch.y.inc, launch.y.inc);
  }
}

// A thread has one element of one vector of Y, and rounds just as the CPU does.
template <class T>
__global__ void __launch_bounds__(few_threads)
    update_in_order(const __grid_constant__ BlockLaunch launch, const CoefficientOperand a,
                    const __grid_constant__ BlockTable table) {
  using Number = typename Packing<T, false>::Number;
  wait_for_earlier_kernels();
  const std::int64_t e = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (e >= launch.n) return;
  const auto element = [&](const VectorOperand &vectors, std::int64_t v) {
    return reinterpret_cast<T *>(first_of(vectors, table, v) + e * vectors.inc);
  };
  const Number *factors = factors_of<Number>(a, table) + blockIdx.y * launch.column_step;
  Number sum = math::widened(*element(launch.y, blockIdx.y));
#pragma unroll 4
  for (int i = 0; i < launch.m; ++i) {
    sum += math::multiply(factors[i], math::widened(*element(launch.x, i)));
  }
  *element(launch.y, blockIdx.y) = math::to<T>(sum);
}

// Some rows of a block's columns of A, with zeros around them, and where the vectors are.
template <class Number, int Across>
struct Panel {
  static constexpr int rows = 64, columns = 8 * Across;

  Words<Number> factors[rows / 4][Across][warp_threads];  // as the lanes take them
  const char *x[rows];
  char *y[columns];

  // A thread loads `AtOnce` factors at a time, which must be few while it holds its sums.
  template <int AtOnce = 2 * Across>
  __device__ __forceinline__ void stage(const BlockLaunch &launch, const Number *a,
                                        const BlockTable &table, int first_i, int first_j) {
    unsigned thread = threadIdx.x;
    make_opaque(thread);  // or the addresses are kept in registers between panels
    const int t = static_cast<int>(thread);
    __syncthreads();
#pragma unroll AtOnce
    for (int first = 0; first < rows * columns; first += block_threads) {
      const int i = (first + t) % rows, j = (first + t) / rows;
      const Number nearest =
          a[min(first_i + i, launch.m - 1) + min(first_j + j, launch.k - 1) * launch.column_step];
      factors[i / 4][j / 8][j % 8 * 4 + i % 4] =
          Words<Number>::of(math::where(first_i + i < launch.m, nearest, Number{}));
    }
    if (t < rows) x[t] = first_of(launch.x, table, min(first_i + t, launch.m - 1));
    if (t < columns) y[t] = first_of(launch.y, table, min(first_j + t, launch.k - 1));
    __syncthreads();
  }
};

// A warp has 8 packs of 8 * Across vectors of Y at a time, and loads 4 * Steps vectors of X at
// once.
template <class T, bool Vectorised, int Across, int Steps>
__global__ void __launch_bounds__(block_threads, 2)
    update_many(const __grid_constant__ BlockLaunch launch, const CoefficientOperand a,
                const __grid_constant__ BlockTable table) {
  using P = Packing<T, Vectorised>;
  using Number = typename P::Number;
  __shared__ Panel<Number, Across> panel;
  wait_for_earlier_kernels();
  const int first_j = panel.columns * static_cast<int>(blockIdx.y);
  const std::int64_t packs = launch.n / P::width, block_packs = std::int64_t{8} * block_warps;
  const bool in_step =
      packs > block_packs * gridDim.x * tuning::blocks::most_chunks_without_barrier;
  const auto column_of = [](int c) { return c / 2 * 8 + 2 * lane_in_quad() + c % 2; };
  panel.stage(launch, factors_of<Number>(a, table), table, 0, first_j);

#pragma unroll 1
  for (std::int64_t first = blockIdx.x * block_packs; first < packs;
       first += gridDim.x * block_packs) {
    if (in_step) __syncthreads();
    const std::int64_t pack = first + threadIdx.x / 4;
    const auto offset = [&](const VectorOperand &vectors) {
      return pack * (P::width > 1 ? 16 : vectors.inc);
    };
    const auto has_y = [&](int c) { return pack < packs && first_j + column_of(c) < launch.k; };
    typename P::Elements x[Steps], y[2 * Across];
    const auto load_x = [&](int first_i) {
#pragma unroll
      for (int step = 0; step < Steps; ++step) {
        const int i = first_i + 4 * step + lane_in_quad();
        x[step] = P::load(panel.x[i % panel.rows] + offset(launch.x), launch.x.inc, 0,
                          pack < packs && i < launch.m);
      }
      keep_loads_above();
    };
    if (launch.m > panel.rows) panel.stage(launch, factors_of<Number>(a, table), table, 0, first_j);
#pragma unroll
    for (int c = 0; c < 2 * Across; ++c)
      y[c] = P::load(panel.y[column_of(c)] + offset(launch.y), launch.y.inc, 0, has_y(c));
    load_x(0);
    Number sums[2 * Across][P::width];
#pragma unroll
    for (int at = 0; at < 2 * Across * P::width; ++at) {
      sums[at / P::width][at % P::width] = math::widened(y[at / P::width].elements[at % P::width]);
    }

#pragma unroll 1
    for (int first_i = 0;;) {
#pragma unroll
      for (int step = 0; step < Steps; ++step) {
        if (step > 0 && first_i + 4 * step >= launch.m) break;
#pragma unroll
        for (int square = 0; square < Across; ++square) {
          const Number factor =
              panel.factors[first_i % panel.rows / 4 + step][square][threadIdx.x % warp_threads]
                  .value();
#pragma unroll
          for (int e = 0; e < P::width; ++e) {
            multiply_add(sums[2 * square][e], sums[2 * square + 1][e],
                         math::widened(x[step].elements[e]), factor);
          }
        }
      }
      first_i += 4 * Steps;
      if (first_i >= launch.m) break;
      if (first_i % panel.rows == 0)
        panel.template stage<4>(launch, factors_of<Number>(a, table), table, first_i, first_j);
      load_x(first_i);
    }

#pragma unroll
    for (int c = 0; c < 2 * Across; ++c) {
#pragma unroll
      for (int e = 0; e < P::width; ++e) y[c].elements[e] = math::to<T>(sums[c][e]);
      if (has_y(c)) y[c].store(panel.y[column_of(c)] + offset(launch.y), launch.y.inc);
    }
  }
}

template <class T, bool Vectorised>
MatrixKernel choose(std::int64_t m, std::int64_t k) {
  constexpr int width = Packing<T, Vectorised>::width;
  constexpr int few = few_threads * width, many = 8 * block_warps * width;
  if (k == 1 && m <= 4) return {code_of<update_few<T, Vectorised, 1, 4>>(), 0, 1, few};
  if (k == 1) return {code_of<update_few<T, Vectorised, 1, 16>>(), 0, 1, few};
  if (k <= few_columns)
    return {code_of<update_few<T, Vectorised, few_columns, 4>>(), 0, few_columns, few};
  if (k <= 8) return {code_of<update_many<T, Vectorised, 1, 4>>(), 0, 8, many};
  if (k <= 16) return {code_of<update_many<T, Vectorised, 2, 4>>(), 0, 16, many};
  // Packs of floats are widened in registers, so eight steps of them would spill.
  constexpr int steps = width > 1 && alignof(T) == sizeof(float) ? 4 : 8;
  return {code_of<update_many<T, Vectorised, 4, steps>>(), 0, 32, many};
}

}  // namespace

MatrixKernel block_axpy_kernel(const detail::VectorInfo &info, bool vectorised, std::int64_t m,
                               std::int64_t k) {
  return detail::with_element_type(info, [&](auto zero) {
    return vectorised ? choose<decltype(zero), true>(m, k) : choose<decltype(zero), false>(m, k);
  });
}

MatrixKernel ordered_block_axpy_kernel(const detail::VectorInfo &info) {
  return detail::with_element_type(info, [](auto zero) {
    return MatrixKernel{code_of<update_in_order<decltype(zero)>>(), 0, 1, few_threads};
  });
}

}  // namespace mvr::cuda
