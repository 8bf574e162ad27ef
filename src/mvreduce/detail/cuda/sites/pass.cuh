// The skeleton of one pass of a functor of sites, whose vectors are any selection from its fields.
#pragma once

#include <mvreduce/detail/cuda/arch/extremes.cuh>
#include <mvreduce/detail/cuda/kernel/apply.cuh>
#include <mvreduce/detail/cuda/kernel/traits.cuh>
#include <mvreduce/detail/cuda/sites/block.cuh>

namespace mvr::cuda {

// The body loads one neighbour after another, so the vectors of a batch would all wait for DRAM at
// each link that they share. The first vector therefore asks for a site's links at once. That pays
// only without results: a block that sums goes on to further sites, and drifts from the others.
template <class K, class Cursors>
__device__ __forceinline__ void prefetch_shared(const Cursors &cursors, unsigned wanted,
                                                const ThreadSite &site) {
  if constexpr (K::gathered_entries > 0 && K::Results::size == 0) {
    const Tile<Tiling<1, 1, 1, Form::strided>> tile{site.position.site, 1, 1, 0};
    if (wanted == 0) return;
    K::Vectors::each([&](auto v) {
      if constexpr (!decltype(v)::writes) {
        if ((wanted >> decltype(v)::position & 1) != 0) cursors[v].prefetch(tile);
      }
    });
  }
}

// Runs the body on the thread's site. `Schedule` has the Shape of its tile. `outside` takes the
// number of any site that a gathered field lacks.
template <class K, class Schedule, class Cursors, class At, class Run>
__device__ __forceinline__ void apply_to_site(const SiteLaunch &launch, const ThreadSite &site,
                                              const Cursors &cursors,
                                              typename K::Coefficients coefficients, At &at,
                                              Run &run, std::int64_t &outside) {
  using Vectors = typename K::Vectors;
  using Shape = typename Schedule::template Shape<Form::vectorised>;
  const Tile<Shape> aligned{site.position.site, 0, 1, 0};
  const Tile<typename Schedule::template Shape<Form::strided>> strided{site.position.site, 0, 1, 0};
  auto values = [&] {
    if constexpr (Shape::holds_consecutive) {
      if (launch.vectorised) return load_tile(Vectors(), cursors, aligned);
    }
    return load_tile(Vectors(), cursors, strided);
  }();
  // Sites that are not held in registers would be written at once.
  if ((!Shape::holds_consecutive || Shape::gathers) && !site.exists) return;

  at.index = site.index + (K::uses_index ? launch.first_index.value() : 0);
  if constexpr (K::gathered_entries > 0)
    at.own_site = launch.view.selection.own_site(site.index, site.position.site);
  K::find_aliases(at, [&](auto x, auto y) { return cursors[x].first == cursors[y].first; });
  const auto sums = [&](auto term, auto value) {
    if (site.exists) functors::put<decltype(term)>(run, 0, value, site.index);
  };
  const auto element = [&](auto v) {
    if constexpr (decltype(v)::is_gathered) {
      return cursors[v].field(outside);
    } else {
      return element_of(values, 0, 0)(v);
    }
  };
  K::apply(element, sums, coefficients, at);
  if (!site.exists) return;
  if (launch.vectorised) return store_tile(Vectors(), cursors, aligned, values);
  store_tile(Vectors(), cursors, strided, values);
}

template <class K, class Summation>
static __global__ void __launch_bounds__(site_threads,
                                         SiteBlock<K, Summation>::Schedule::resident_blocks)
    sites_kernel(const __grid_constant__ SiteLaunch launch,
                 const typename Parameters<K>::Vectors vectors,
                 const typename Parameters<K>::Coefficients numbers,
                 const typename Parameters<K>::Results results,
                 const __grid_constant__ typename Parameters<K>::Table table) {
  using Block = SiteBlock<K, Summation>;
  Block block(launch);
  const bool has_vector = block.own_vector() < launch.count;
  const unsigned vector = has_vector ? block.own_vector() : 0;
  wait_then_let_next_kernel_start();

  typename Block::Scalars scalars;
  const auto coefficients = coefficients_of<K>(numbers, table, vector);
  if (has_vector && K::is_live(coefficients)) {
    const Stretch own = extent_of(launch.view, table, vector);
    const std::int64_t n = launch.view.selection.are_apart ? own.length : launch.view.n;
    std::int64_t outside = -1;
    const auto cursors_at = [&](const ThreadSite &site) {
      return viewer_of<K>(launch.view, vectors, table)
          .of_site(vector, site.index, site.position.field, n);
    };
    block.each_site(vector, own, coefficients, cursors_at, [&](const ThreadSite &site, auto &at) {
      const auto cursors = cursors_at(site);
      prefetch_shared<K>(cursors, vector == 0 ? launch.prefetched : 0, site);
      reducers::in_one_run<1>(scalars, [&](auto &run) {
        apply_to_site<K, typename Block::Schedule>(launch, site, cursors, coefficients, at, run,
                                                   outside);
      });
    });
    if constexpr (K::gathered_entries > 0) {
      if (outside != -1) report(launch.view.fault, Fault::gathered_site, outside);
    }
  }

  if constexpr (K::Results::size > 0) {
    block.each_vector([&](unsigned ending) {
      const auto its_coefficients = coefficients_of<K>(numbers, table, ending);
      if (!K::is_live(its_coefficients)) return block.skip(results);
      if (!block.retire(scalars)) return;
      if (launch.keeps_accumulators) return block.write_accumulators(results.at[0]);
      if constexpr (K::projects) {
        block.write_sums(results.at[0]);
      } else {
        block.write_results(results, its_coefficients,
                            extent_of(launch.view, table, ending).length);
      }
    });
  }
}

}  // namespace mvr::cuda
