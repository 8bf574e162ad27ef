// The skeleton of one pass over a batch: a thread walks its tiles, and the blocks then retire.
#pragma once

#include <mvreduce/detail/cuda/arch/extremes.cuh>
#include <mvreduce/detail/cuda/grid/retirement.cuh>
#include <mvreduce/detail/cuda/kernel/apply.cuh>
#include <mvreduce/detail/cuda/kernel/operands.cuh>
#include <mvreduce/detail/cuda/kernel/shapes.cuh>
#include <mvreduce/detail/cuda/kernel/shares.cuh>
#include <mvreduce/detail/cuda/kernel/traits.cuh>

namespace mvr::cuda {

// Retirement for the vectors of a Launch. Construct it before the block reads its vectors.
template <class Accumulator, class Shape, bool Ordered>
class BatchReduce {
 public:
  using TempStorage = typename Retirement<Accumulator, Ordered>::TempStorage;

  __device__ __forceinline__ BatchReduce(TempStorage &storage, const Launch &launch)
      : launch_(launch), retirement_(storage, launch.tree, block_index(launch)) {
    if (!Shape::thread_per_vector && launch.early_ticket) retirement_.take_ticket();
  }

  // True in the one thread that then holds the accumulator of the whole of `thread.vector`. That
  // need not be the vector that the thread read.
  __device__ __forceinline__ bool reduce(Accumulator &accumulator, ThreadMap &thread) {
    if (Shape::thread_per_vector) return thread.active;
    if (!launch_.early_ticket) retirement_.take_ticket();
    if (launch_.interleaved && launch_.threads_log2 > 0) {
      thread = ThreadMap::by_vector(launch_);
      const unsigned reader = thread.rank * launch_.vectors_per_block + thread.vector_in_block;
      exchange_in_block(accumulator, thread.active ? reader : threadIdx.x);
    }
    return retirement_.merge(accumulator, {static_cast<unsigned>(thread.vector),
                                           1U << launch_.threads_log2, thread.rank, thread.active});
  }

 private:
  const Launch &launch_;
  Retirement<Accumulator, Ordered> retirement_;
};

// Comes after the loads of a tile of sites, and starts the next tile on its way where that pays.
template <class... V, class Cursors, class Shape>
__device__ __forceinline__ void look_ahead(List<V...> vectors, const Cursors &cursors,
                                           const Walk<Shape> &walk, const Tile<Shape> &tile) {
  constexpr bool reads_consecutive = ((V::reads && !V::is_grouped) || ...);
  constexpr bool are_short =
      ((!V::reads || V::is_grouped ||
        Shape::site * sizeof(typename V::Value) <= tuning::kernel::max_prefetched_site_bytes) &&
       ...);
  if constexpr (!reads_consecutive) {
    keep_loads_above();
  } else if constexpr (are_short && !(V::writes || ...) && Shape::rows == 1 && Shape::vectorised) {
    walk.prefetch_after(tile, [&](const auto &next) {
      vectors.each([&](auto v) {
        if constexpr (decltype(v)::reads && !decltype(v)::is_grouped)
          prefetch_to_l2(cursors[v].address(next));
      });
    });
  }
  // Sites in fixed point take so much arithmetic that it pays to fetch whole tiles meanwhile.
  if constexpr (((V::reads && V::has_scales) || ...)) {
    walk.prefetch_after(tile, [&](const auto &next) {
      vectors.each([&](auto v) {
        if constexpr (decltype(v)::reads && decltype(v)::has_scales) cursors[v].prefetch(next);
      });
    });
  }
}

// Applies K to all of a thread's tiles.
template <class K, class Summation, class Shape, class Cursors, class Accumulator>
__device__ __forceinline__ void walk_tiles(const Launch &launch,
                                           const BatchShapeOf<K, Shape> &batch,
                                           const Walk<Shape> &walk, const Cursors &cursors,
                                           typename K::Coefficients coefficients,
                                           Accumulator &accumulator) {
  using Vectors = typename K::Vectors;
  Applier<K, Summation> apply{coefficients, {}, K::uses_index ? launch.first_index.value() : 0};
  K::find_aliases(apply.at, [&](auto x, auto y) {
    return !Shape::vectorised && cursors[x].first == cursors[y].first;
  });
  if constexpr (K::traits.shares > 1 && std::is_same_v<Summation, reducers::Binned>) {
    each_tile_of_shares<K>(
        launch, walk, accumulator,
        [&](const auto &walked) {
          batch.on_line(cursors, walked, [&](const auto &line, const auto &tile) {
            prefetch_tile(Vectors(), line, tile);
          });
        },
        [&](const auto &walked, auto &run) {
          batch.on_line(cursors, walked, [&](const auto &line, const auto &tile) {
            auto values = load_tile(Vectors(), line, tile);
            apply.to_tile(tile, values, run);
          });
        });
  } else {
    walk.each_tile([&](const auto &walked) {
      batch.on_line(cursors, walked, [&](const auto &line, const auto &tile) {
        apply.through_tile(line, tile, accumulator, [&] {
          if constexpr (Shape::site > 1) look_ahead(Vectors(), line, walk, tile);
        });
      });
    });
  }
}

template <class K, class Summation, class Shape>
static __global__ void __launch_bounds__(block_threads, Shape::resident_blocks)
    batch_kernel(const __grid_constant__ typename BatchShapeOf<K, Shape>::Launch launch,
                 const typename Parameters<K>::Vectors vectors,
                 const typename Parameters<K>::Coefficients numbers,
                 const typename Parameters<K>::Results results,
                 const __grid_constant__ typename Parameters<K>::Table table) {
  using Accumulator = typename K::template Accumulator<Summation>;
  using Vectors = typename K::Vectors;
  ThreadMap thread = ThreadMap::by_address(launch);
  BatchShapeOf<K, Shape> batch(launch, vectors, table);
  auto cursors = batch.cursors(thread.vector);
  const auto number = [&] { return batch.number(thread.vector); };
  const auto own_coefficients = [&] { return coefficients_of<K>(numbers, table, number()); };
  const auto skip = [&] {
    if (launch.keeps_accumulators) return skip_result<Accumulator>(results.at[0], number());
    skip_results<K>(results, number());
  };

  // A vector for which only_if is false gets no tiles, and a block that has no other exits.
  typename K::Coefficients coefficients;
  bool is_live = true;
  if constexpr (K::is_conditional) {
    wait_then_let_next_kernel_start();
    is_live = K::is_live(coefficients = own_coefficients());
    if constexpr (K::Results::size == 0) {
      if (!is_live) return;
    } else if (__syncthreads_or(is_live && thread.active) == 0) {
      if (thread.active && thread.rank == 0 && block_index(launch).block == 0) skip();
      return;
    }
  }
  int peeled = 0;
  if constexpr (Shape::has_edges) peeled = launch.peels ? peel(Vectors(), cursors) : 0;
  const Walk<Shape> walk(launch, thread.working_if(is_live), peeled);
  if constexpr (!K::is_conditional) {
    walk.prefetch_first([&](const auto &tile) { prefetch_tile(Vectors(), cursors, tile); });
    wait_then_let_next_kernel_start();
    coefficients = own_coefficients();
  }

  Accumulator accumulator;
  if constexpr (K::Results::size == 0) {
    walk_tiles<K, Summation>(launch, batch, walk, cursors, coefficients, accumulator);
  } else {
    using Reduce = BatchReduce<Accumulator, Shape, K::is_ordered>;
    __shared__ typename Reduce::TempStorage storage;
    Reduce reduce(storage, launch);
    walk_tiles<K, Summation>(launch, batch, walk, cursors, coefficients, accumulator);

    // Retire. The one thread that is left with the accumulator of a whole vector finalises it.
    if (!reduce.reduce(accumulator, thread)) return;
    coefficients = own_coefficients();
    if (!K::is_live(coefficients)) return skip();
    if (launch.keeps_accumulators) return write_words(results.at[0], number(), accumulator);
    write_results(results, number(),
                  functors::finalised<K>(coefficients, accumulator, batch.length()));
  }
}

}  // namespace mvr::cuda
