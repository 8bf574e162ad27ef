// y -= X a, and then X^H y and |y|^2, in one pass. A group of threads has one thread for each
// element of a stage, and a thread has that element of every `groups`-th x.
#pragma once

#include <backends/cuda/blas/kernels/stages.cuh>

namespace mvr::cuda {

// Gives each lane the sum over the lanes that differ from it in the bits from `low` up to `high`.
template <class Number>
__device__ __forceinline__ Number summed_over_lanes(Number sum, int low, int high) {
#pragma unroll 1
  for (int bit = low; bit < high; bit *= 2) {
    sum += Words<Number>::shuffled(
        sum, [&](std::uint64_t word) { return __shfl_xor_sync(~0U, word, bit); });
  }
  return sum;
}

template <class X, class Y>
__global__ void __launch_bounds__(block_threads, 2)
    fused_gram_schmidt(const __grid_constant__ GramSchmidtLaunch step,
                       const __grid_constant__ BlockTable table) {
  constexpr int each = tuning::blocks::gram_schmidt_vectors;
  using Number = NumberOf<Y>;
  const StagedProductsLaunch &launch = step.products;
  __shared__ Aligned<Number> projections[block_threads];
  wait_then_let_next_kernel_start();
  const ProductStages<X, Y> stages(launch, table);
  const StageLayout &layout = launch.stage;
  const int m = launch.x.count, t = static_cast<int>(threadIdx.x);
  const int elements = 1 << launch.elements_log2, groups = block_threads / elements;
  const int element = t % elements, group = t / elements;
  const int lanes = min(elements, warp_threads), span = max(elements, warp_threads);

  auto *const factors = reinterpret_cast<Aligned<Number> *>(dynamic_shared_memory() +
                                                            int{stage_count * layout.bytes()});
  for (int i = t; i < m; i += block_threads)
    factors[i].value = factors_of<Number>(step.a, table, stages.tile.problem)[i];
  char *const y_first = first_of(of_problem(launch.y, stages.tile.problem), table, 0);

  Number sums[each] = {};
  double norm2 = 0;
  stages.each([&](const char *stage, int i, const auto &refill) {
    refill();
    X x[each];
    Number projection{};
#pragma unroll
    for (int u = 0; u < each; ++u) {
      x[u] = X{};
      if (group + u * groups >= m) continue;
      x[u] = staged<X>(stage + (u * block_threads + t) * sizeof(X));
      add_product(projection, factors[group + u * groups].value, number(x[u]));
    }
    projections[t].value = summed_over_lanes(projection, lanes, warp_threads);
    __syncthreads();
    Number left = number(staged<Y>(stage + layout.x_bytes() + element * sizeof(Y)));
    for (int other = element; other < block_threads; other += span)
      left = left - projections[other].value;

    const std::int64_t e = stages.first_element(i) + element;
    if (e >= launch.n) return;
    Pack<Y, 1, false> y{{math::to<Y>(left)}};
    if (group == 0) y.store(y_first + e * launch.y.vectors.inc, 0);
    left = number(y.elements[0]);
    norm2 += math::abs2(left);
#pragma unroll
    for (int u = 0; u < each; ++u) add_product(sums[u], math::conjugate(number(x[u])), left);
  });

  // A row of `shared` has one of a thread's sums, once for each run of `lanes` threads.
  auto *const shared = reinterpret_cast<Aligned<Number> *>(dynamic_shared_memory());
  const int runs = block_threads / lanes, runs_in_group = elements / lanes;
#pragma unroll
  for (int u = 0; u <= each; ++u) {
    const Number sum =
        summed_over_lanes(u < each ? sums[u % each] : math::to<Number>(norm2), 1, lanes);
    if (t % lanes == 0) shared[u * runs + t / lanes].value = sum;
  }
  __syncthreads();
  for (int i = t; i <= m; i += block_threads) {
    const int first = i < m ? i / groups * runs + i % groups * runs_in_group : each * runs;
    Number sum{};
    for (int run = 0; run < runs_in_group; ++run) sum += shared[first + run].value;
    stages.template partials<Number>()[i] = sum;
  }
}

}  // namespace mvr::cuda
