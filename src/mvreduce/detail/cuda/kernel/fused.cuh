// The skeleton that makes all the passes of a functor in one launch.
//
// The generator describes the functor by its Vectors, Coefficients and Results, by the `held_slots`
// that a row needs in shared memory, and by its Passes. A pass is a kernel body that also has:
//
//   position            its number, from 0
//   backward            whether it goes from the end of the vectors to their start
//   vector_uses         a VectorUse for each of its vectors
//   coefficients_from   for each of its coefficients and results, a position among the functor's,
//   results_to          or -1 - i for carried value i
#pragma once

#include <mvreduce/detail/cuda/arch/extremes.cuh>
#include <mvreduce/detail/cuda/kernel/apply.cuh>
#include <mvreduce/detail/cuda/kernel/fused_block.cuh>
#include <mvreduce/detail/cuda/kernel/fused_short.cuh>
#include <mvreduce/detail/cuda/kernel/operands.cuh>

namespace mvr::cuda {

struct VectorUse {
  int position;          // among the functor's vectors
  int takes, leaves;     // the slots in which an earlier pass has left it, and this one leaves it
  bool is_wanted_later;  // a later pass reads it as this one leaves it
};

template <class P, class Vectors = typename P::Vectors>
struct FusedPass;

// All the vectors of a fused kernel have one format.
template <class P, class First, class... Others>
struct FusedPass<P, List<First, Others...>> {
  using Vectors = typename P::Vectors;
  using Scalars = typename P::template Scalars<reducers::Plain>;
  using Accumulator = typename P::template Accumulator<reducers::Plain>;
  using Shape =
      std::conditional_t<(P::takes_sites || P::site > 1), FusedSiteTiling<P::site, P::backward>,
                         FusedTiling<typename First::Value, Vectors::size, P::backward>>;
  static constexpr bool writes = First::writes || (Others::writes || ...);
  static constexpr int slot_bytes = P::reduces ? cuda::slot_bytes(sizeof(Accumulator)) : 0;

  template <class Cursors, class AnyTile>
  __device__ __forceinline__ static void prefetch(const Cursors &cursors, const AnyTile &tile) {
    Vectors::each([&](auto v) {
      constexpr VectorUse use = P::vector_uses[decltype(v)::position];
      if constexpr (decltype(v)::reads)
        tile.template prefetch<use.takes>(cursors[Position<use.position>()]);
    });
  }

  template <class Cursors, class AnyTile>
  __device__ __forceinline__ static void run(const Cursors &cursors, const AnyTile &tile,
                                             typename P::Coefficients coefficients,
                                             Accumulator &accumulator) {
    auto values = Vectors::map([&](auto v) {
      constexpr VectorUse use = P::vector_uses[decltype(v)::position];
      const auto &x = cursors[Position<use.position>()];
      if constexpr (decltype(v)::reads) {
        return tile.template load<use.takes, (use.is_wanted_later && !decltype(v)::writes)>(x);
      } else {
        return x.unloaded(tile);
      }
    });
    Vectors::each([&](auto v) {
      constexpr int slot = P::vector_uses[decltype(v)::position].takes;
      if constexpr (slot != not_held) tile.template take<slot>(values[v]);
    });

    Applier<P, reducers::Plain> apply{coefficients, {}, 0};
    [[maybe_unused]] double array[P::reals + 1];  // of the tile's one site
    if constexpr (P::reals > 0) apply.at.array = array;
    // A backward pass meets the indices out of turn.
    reducers::in_one_run<AnyTile::elements, /*OutOfTurn=*/P::has_indexed_reductions>(
        static_cast<Scalars &>(accumulator), [&](auto &run) { apply.to_tile(tile, values, run); });
    if constexpr (P::reals > 0) {
#pragma unroll
      for (int i = 0; i < P::reals; ++i) accumulator.sums[i].add(array[i]);
    }

    Vectors::each([&](auto v) {
      constexpr VectorUse use = P::vector_uses[decltype(v)::position];
      if constexpr (decltype(v)::writes)
        tile.template store<use.is_wanted_later>(cursors[Position<use.position>()], values[v]);
    });
    Vectors::each([&](auto v) {
      constexpr int slot = P::vector_uses[decltype(v)::position].leaves;
      if constexpr (slot != not_held) tile.template leave<slot>(values[v]);
    });
  }
};

// The bytes that a block posts over all the passes.
template <class Passes>
inline constexpr int fused_slot_bytes = 0;
template <class... P>
inline constexpr int fused_slot_bytes<List<P...>> = (FusedPass<P>::slot_bytes + ...);

// Copies each number in `from` to the coefficients of pass P that come from the same place.
// place(position) says where a number of `from` is, as P::coefficients_from would.
template <class P, class Numbers, class Place>
__device__ __forceinline__ void hand_on(Numbers from, const Place &place,
                                        typename P::Coefficients &to) {
  if constexpr (P::Coefficients::size > 0) {
    from.each([&](auto at, const auto &number) {
      using Source = decltype(place(at));
      to.each([&](auto own, auto &value) {
        if constexpr (P::coefficients_from[decltype(own)::position] == Source::position)
          memcpy(&value, &number, sizeof value);
      });
    });
  }
}

// Makes pass P and those after it. `coefficients` has a member for each pass.
template <class P, class... Later, class Block, class Cursors, class Coefficients, class Finish>
__device__ __forceinline__ void run_passes(List<P, Later...> /*passes*/, Block &block,
                                           const Cursors &cursors, Coefficients &coefficients,
                                           std::int64_t n, const Finish &finish) {
  using Pass = FusedPass<P>;
  using Accumulator = typename Pass::Accumulator;
  const auto body = [&](const auto &tile, Accumulator &accumulator) {
    Pass::run(cursors, tile, coefficients[P()], accumulator);
  };
  const auto prefetch_next_pass = [&] {
    List<Later...>::each([&](auto later) {
      using Next = FusedPass<decltype(later)>;
      if constexpr (decltype(later)::position == P::position + 1) {
        block.template first_tile<typename Next::Shape>(
            [&](const auto &tile) { Next::prefetch(cursors, tile); });
      }
    });
  };

  Accumulator whole;
  if constexpr (P::reduces) {
    whole =
        block.template reduce<typename Pass::Shape, Accumulator, P::position == 0, Pass::writes>(
            body, prefetch_next_pass);
    if constexpr (!(Later::reduces || ...)) block.take_ticket();
  } else {
    block.template update<typename Pass::Shape, Accumulator>(body);
  }

  if constexpr (sizeof...(Later) == 0) {
    if (block.retire()) finish(functors::finalised<P>(coefficients[P()], whole, n));
  } else {
    const auto carried = functors::finalised<P>(coefficients[P()], whole, n);
    const auto place = [](auto at) { return Position<P::results_to[decltype(at)::position]>(); };
    (hand_on<Later>(carried, place, coefficients[Later()]), ...);
    run_passes(List<Later...>(), block, cursors, coefficients, n, finish);
  }
}

template <class F, Form Which>
static __global__ void __launch_bounds__(block_threads, Which == Form::fused
                                                            ? F::resident_blocks
                                                            : tuning::fused::short_blocks)
    fused_kernel(const __grid_constant__ FusedLaunch launch,
                 const typename Parameters<F>::Vectors vectors,
                 const typename Parameters<F>::Coefficients numbers,
                 const typename Parameters<F>::Results results,
                 const __grid_constant__ typename Parameters<F>::Table table) {
  using Passes = typename F::Passes;
  using FirstPass = typename F::Pass0;
  constexpr bool is_short = Which == Form::fused_short;
  const bool exists = !is_short || ShortFusedBlock::vector_of(launch) < launch.count;
  const std::int64_t vector = !is_short ? blockIdx.y
                              : exists  ? ShortFusedBlock::vector_of(launch)
                                        : 0;
  auto cursors = cursors_of<F>(vectors, table, vector, launch.n / F::site);
  wait_then_let_next_kernel_start();

  // The coefficients are all read now, since a result may overwrite one.
  const auto given = coefficients_of<F>(numbers, table, vector);
  auto coefficients = Passes::map([&](auto pass) {
    typename decltype(pass)::Coefficients own{};
    hand_on<decltype(pass)>(given, [](auto at) { return at; }, own);
    return own;
  });
  const bool is_live = FirstPass::is_live(coefficients[FirstPass()]);
  if (!is_short && !is_live) {
    if (blockIdx.x == 0 && threadIdx.x == 0) skip_results<F>(results, vector);
    return;
  }

  int peeled = 0;
  if constexpr (FusedPass<FirstPass>::Shape::has_edges)
    peeled = launch.peels ? peel(typename F::Vectors(), cursors) : 0;
  const auto finish = [&](const auto &values) { write_results(results, vector, values); };
  if constexpr (is_short) {
    const ShortFusedBlock block(launch, peeled, exists && is_live);
    if (exists && !is_live && block.leads()) skip_results<F>(results, vector);
    F::Vectors::each([&](auto v) {
      if constexpr (decltype(v)::reads) block.prefetch(cursors[v]);
    });
    run_passes(Passes(), block, cursors, coefficients, launch.n, finish);
  } else {
    FusedBlock<F::held_slots, fused_slot_bytes<Passes>> block(launch, peeled);
    run_passes(Passes(), block, cursors, coefficients, launch.n, finish);
  }
}

}  // namespace mvr::cuda
