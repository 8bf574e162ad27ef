// X^H Y on the matrix units. Each warp holds a whole tile of the result and takes its own elements,
// straight from global memory into the instruction's operands.
#pragma once

#include <backends/cuda/blas/kernels/operands.cuh>

namespace mvr::cuda {

// Neighbouring entries, which one thread merges. With a thread for each bundle, a large tile takes
// one round of loads, as a small one does.
template <class Number, int Size>
struct Bundle {
  Number at[Size];

  __device__ __forceinline__ void operator+=(const Bundle &other) {
#pragma unroll
    for (int i = 0; i < Size; ++i) at[i] += other.at[i];
  }
};

// The block's part of the matrix, column-major in shared memory, and the space in which it is
// merged.
template <class Number, class Shape>
struct BlockSums {
  static constexpr int max_entries = 64 * Shape::down * Shape::across;
  static constexpr int bundled = (max_entries + block_threads - 1) / block_threads;
  static constexpr int max_bundles = max_entries / bundled;
  using Terms = Bundle<Number, bundled>;
  // Blocks that share a multiprocessor share its registers.
  static constexpr int batch =
      tuning::blocks::slots_in_flight / (Shape::resident_blocks > 1 ? Shape::resident_blocks : 1);
  using Encoded = EncodedSum<Terms, batch>;
  using Partials = PartialSlots<Encoded>;
  static constexpr int squares_at_once = Shape::squares < 2 ? 1 : 2;

  Terms bundles[max_bundles];
  union {
    Number spare[block_warps * 64 * squares_at_once];
    Terms subgroup_sums[block_threads];
  };

  __device__ __forceinline__ Number &entry(int at) {
    return bundles[at / bundled].at[at % bundled];
  }

  __device__ __forceinline__ void merge_warps(const Number (&sums)[Shape::squares][2], int rows,
                                              int columns) {
    constexpr int each_warp = 64 * squares_at_once;
    const int t = static_cast<int>(threadIdx.x);
    if (Shape::upper && t < max_bundles) bundles[t] = {};
#pragma unroll
    for (int first = 0; first < Shape::squares; first += squares_at_once) {
#pragma unroll
      for (int square = 0; square < squares_at_once; ++square) {
        Number *pair = &spare[t / warp_threads * each_warp + 64 * square + 2 * (t % warp_threads)];
        pair[0] = sums[first + square][0];
        pair[1] = sums[first + square][1];
      }
      __syncthreads();
      const int square = first + t / 64;
      const int i = Shape::row_of(square) * 8 + t % 64 / 8,
                j = Shape::column_of(square) * 8 + t % 8;
      if (t < each_warp && i < rows && j < columns) {
        Number sum{};
#pragma unroll
        for (int warp = 0; warp < block_warps; ++warp) {
          sum += spare[warp * each_warp + t];
          if constexpr (Shape::doubled) sum += spare[warp * each_warp + t + 4 * 8 + 4];
        }
        entry(i + j * rows) = sum;
      }
      __syncthreads();
    }
  }

  // Adds up a node's partial tiles, of `count` bundles. Few bundles get several threads each.
  __device__ __forceinline__ void merge_partials(const Partials &partials, int count,
                                                 const TreeNode &node) {
    constexpr int max_subgroups = 32;
    const int t = static_cast<int>(threadIdx.x), children = static_cast<int>(node.children);
    const int subgroups =
        min(min(block_threads / count, max_subgroups), (children + batch - 1) / batch);
    const unsigned first = node.first_slot * count, step = subgroups * count;
    Terms sum{};
    partials.collect(first + t, threadIdx.x < step ? first + children * count : 0, step,
                     [&](const Terms &terms) { sum += terms; });
    if (subgroups > 1) {
      subgroup_sums[t] = sum;
      __syncthreads();
#pragma unroll 4
      for (int subgroup = 1; t < count && subgroup < subgroups; ++subgroup)
        sum += subgroup_sums[subgroup * count + t];
    }
    if (t < count) bundles[t] = sum;
  }

  // True in the block that ends with the total.
  __device__ __forceinline__ bool merge_blocks(const RetirementTree &tree, TreeNode node,
                                               int entries) {
    const int t = static_cast<int>(threadIdx.x), count = (entries + bundled - 1) / bundled;
    const Partials partials(tree, block_index().group, max_bundles);
    const bool is_last = node.climb(
        tree, [] {},
        [&](unsigned slot) {
          if (t < count) partials.post(slot * count + t, Encoded::of(bundles[t]));
        },
        [&](const TreeNode &retired) { merge_partials(partials, count, retired); });
    if (is_last && bundled > 1) __syncthreads();  // other threads write a bundle's entries out
    return is_last;
  }
};

template <class T, bool Vectorised, class Shape>
__global__ void __launch_bounds__(block_threads, Shape::resident_blocks)
    direct_products(const __grid_constant__ DirectProductsLaunch launch,
                    const __grid_constant__ BlockTable table) {
  using P = Packing<T, Vectorised>;
  using Number = NumberOf<T>;
  constexpr int down = Shape::down, first_y = Shape::upper ? 0 : down,
                sides = first_y + Shape::across;
  const int first_i = 8 * down * static_cast<int>(blockIdx.y);
  const std::int64_t packs = launch.n / P::width,
                     step = std::int64_t{gridDim.x} * block_warps * Shape::warp_packs;
  const std::int64_t start =
      (std::int64_t{blockIdx.x} * block_warps + threadIdx.x / warp_threads) * Shape::warp_packs;
  const int offset = lane_in_quad() + quad() / Shape::side * 4 * Shape::depth;
  const auto inc = [&](int v) {
    return P::width > 1 ? std::int64_t{sizeof(T)} : (v < down ? launch.x : launch.y).vectors.inc;
  };
  const char *vectors[sides];
  bool exists[sides];
#pragma unroll
  for (int v = 0; v < sides; ++v) {
    const int index = (v < down ? first_i + 8 * v : 8 * (v - down)) + quad() % Shape::side;
    exists[v] = index < (v < down ? launch.x : launch.y).count;
    vectors[v] = first_of(of_problem(v < down ? launch.x : launch.y, blockIdx.z), table,
                          exists[v] ? index : 0) +
                 offset * P::width * inc(v);
#pragma unroll
    for (int d = 0; d < Shape::depth; ++d) {
      const std::int64_t pack = start + std::int64_t{4} * d;
      if (exists[v] && pack + offset < packs) prefetch_to_l2(vectors[v] + pack * P::width * inc(v));
    }
  }
  wait_then_let_next_kernel_start();
  // The blocks are one wave and end together, so the ticket may as well travel with the data. In a
  // long call they can drift apart, and the last block must not be left to wait for long.
  const bool early_ticket = packs <= step * tuning::blocks::max_early_ticket_steps;
  TreeNode node(launch.tree, block_index());
  if (early_ticket) node.take_ticket(launch.tree);

  Number sums[Shape::squares][2] = {};
#pragma unroll 1
  for (std::int64_t first = start; first < packs; first += step) {
    const int left = static_cast<int>(min(packs - first, std::int64_t{Shape::warp_packs})) - offset;
    typename P::Elements loaded[sides][Shape::depth];
#pragma unroll
    for (int v = 0; v < sides; ++v) {
      const char *mine = vectors[v] + first * P::width * inc(v);
#pragma unroll
      for (int d = 0; d < Shape::depth; ++d)
        loaded[v][d] = P::load(mine, inc(v), std::int64_t{4} * d, exists[v] && 4 * d < left);
    }
    keep_loads_above();
#pragma unroll
    for (int e = 0; e < Shape::depth * P::width; ++e) {
      const auto element = [&](int v) {
        return math::widened(loaded[v][e / P::width].elements[e % P::width]);
      };
#pragma unroll
      for (int square = 0; square < Shape::squares; ++square) {
        multiply_add(sums[square][0], sums[square][1],
                     math::conjugate(element(Shape::row_of(square))),
                     element(first_y + Shape::column_of(square)));
      }
    }
  }

  if (!early_ticket) node.take_ticket(launch.tree);
  __shared__ BlockSums<Number, Shape> block;
  const int rows = min(launch.x.count - first_i, 8 * down), columns = launch.y.count;
  block.merge_warps(sums, rows, columns);
  if (!block.merge_blocks(launch.tree, node, rows * columns)) return;
  for (int at = static_cast<int>(threadIdx.x); at < rows * columns; at += block_threads)
    write_entry(launch.sums, blockIdx.z, first_i + at % rows, at / rows, block.entry(at));
}

}  // namespace mvr::cuda
