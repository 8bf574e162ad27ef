// The schedule for a functor that has loops. A block copies a few sites into shared memory, and
// each has a team there. Its leader runs the body, and its helpers share the tiles of each loop.
#pragma once

#include <mvreduce/detail/cuda/access/view.cuh>
#include <mvreduce/detail/cuda/sites/walk.cuh>
#include <mvreduce/detail/numeric/loops.hpp>

namespace mvr::cuda {

// These have the members of math::Alone. They meet at different places in the code, which
// __syncthreads() does not allow.
template <class Held>
struct Leader {
  math::Place<Held> *places;

  template <class T>
  __device__ __forceinline__ void put(int place, T x) const {
    places[place].put(x);
  }
  template <class T>
  [[nodiscard]] __device__ __forceinline__ T get(int place) const {
    return places[place].template get<T>();
  }
  __device__ __forceinline__ static void meet() { meet_block(); }

  // The whole block does these, or the helpers do.
  template <class... T>
  __device__ __forceinline__ static void stage(const T &.../*arguments*/) {}
  template <class... T>
  __device__ __forceinline__ static void contract(const T &.../*arguments*/) {}
  template <class... T>
  __device__ __forceinline__ static void put_terms(const T &.../*arguments*/) {}
};

template <class Held, int Shares>
struct Helper {
  math::Place<Held> *places;
  int share;

  __device__ __forceinline__ static void meet() { meet_block(); }
  template <class Loop, class Step>
  __device__ __forceinline__ void contract(const Loop &loop, const Step &step) const {
    math::contract(places, loop, step, share, Shares);
  }
};

MVR_INLINE constexpr int sites_that_fit(int site_bytes) {
  int sites = tuning::sites::max_team_sites;
  while (sites > 1 && sites * site_bytes > tuning::sites::team_bytes) sites /= 2;
  return sites;
}

template <class K, class... V>
MVR_INLINE constexpr bool stages_groups(List<V...> /*vectors*/) {
  return ((K::staged_at[V::position] >= 0 && V::is_grouped) || ...);
}

// K is the kernel body. This has the members of SiteThreads.
template <class K, class Summation>
class SiteTeams {
  using Held = typename K::HeldValue;
  using Place = math::Place<Held>;
  using Sum = typename Summation::Sum;
  static constexpr bool is_plain = std::is_same_v<Summation, reducers::Plain>;
  // It is odd, so that one place of neighbouring sites is in different banks.
  static constexpr int pitch = K::held_places | 1, site_bytes = pitch * sizeof(Place);

 public:
  template <Form Which>
  struct Shape : Tiling<1, 1, 1, Which> {
    static constexpr bool holds_consecutive = false, holds_grouped = false, may_exchange = false;
    static constexpr bool gathers = K::gathered_entries > 0;
  };

  static constexpr int sites = sites_that_fit(site_bytes);
  static constexpr int held_bytes = sites * site_bytes;
  static constexpr int max_sums =
      site_threads * (is_plain ? tuning::sites::plain_team_sums : tuning::sites::binned_team_sums);
  static constexpr int weights =
      K::projects ? detail::minimum(max_sums / K::reals, tuning::sites::max_team_weights) : 1;
  static constexpr int resident_blocks =
      detail::minimum(tuning::sites::max_team_blocks, 3 * tuning::sites::team_bytes / held_bytes);

  template <int Bytes>
  static constexpr int dynamic_bytes = held_bytes > Bytes ? held_bytes : Bytes;
  template <int Bytes>
  __device__ __forceinline__ static char *memory() {
    extern __shared__ uint4 team_words[];
    return reinterpret_cast<char *>(team_words);
  }

  // Only the leaders call the body. Their warp has no helpers, so the warps take turns at leading,
  // which spreads the arithmetic over the multiprocessor.
  template <class CursorsAt, class Body>
  __device__ __forceinline__ void each_site(const SiteLaunch &launch, const SiteWalk &walk,
                                            unsigned block, char *memory,
                                            typename K::Coefficients /*coefficients*/,
                                            const CursorsAt &cursors_at, const Body &body) {
    constexpr int shares = (site_threads - warp_threads) / sites, no_share = 1 << 30;
    auto *const all = reinterpret_cast<Place *>(memory);
    Place *const own = all + threadIdx.x % sites * pitch;
    unsigned rank = (threadIdx.x + block * warp_threads) % site_threads;
    const std::int64_t stride = std::int64_t{launch.blocks} * sites;
#pragma unroll 1
    for (std::int64_t first = std::int64_t{block} * sites; first < walk.length;
         first += stride, rank = (rank + warp_threads) % site_threads) {
      each_staged(walk.at(first, copied_site()), cursors_at, [&](auto v, const auto &where) {
        constexpr int start = K::staged_at[decltype(v)::position];
        copy<decltype(v)>(launch.vectorised, where, all + copied_site() * pitch + start);
      });
      if (const std::int64_t next = first + stride; next < walk.length && launch.vectorised) {
        each_staged(walk.at(next, copied_site()), cursors_at,
                    [](auto v, const auto &where) { prefetch<decltype(v)>(where); });
      }
      __syncthreads();
      if (rank < sites && first + rank < walk.length) {
        At at{{}, {own}};
        body(walk.at(first, rank), at);
      } else {
        const int share = rank < warp_threads ? no_share : (rank - warp_threads) / sites;
        K::help(Helper<Held, shares>{own, share});
      }
      __syncwarp();
      __syncthreads();
      if constexpr (K::reals > 0) {
        add_terms(all, walk.weights(first, sites));
        __syncthreads();
      }
    }
  }

  template <class Body>
  __device__ __forceinline__ void each_sum(const Body &body) const {
#pragma unroll
    for (int k = 0; k < own_sums; ++k) {
      const int position = position_of(k / together) + k % together;
      if (position < weights * K::reals) body(position, sums_[k]);
    }
  }

 private:
  struct At : K::At {
    Leader<Held> team;
  };

  // A thread has the two parts of a weighted term together.
  static constexpr int together = K::projects ? 2 : 1;
  static constexpr int rounds = (weights * K::reals / together + site_threads - 1) / site_threads;
  static constexpr int own_sums = rounds * together;
  __device__ __forceinline__ static int position_of(int round) {
    return together * (round * site_threads + static_cast<int>(threadIdx.x));
  }

  // Which site a thread helps to copy, and its rank among those that do. Neighbouring threads load
  // neighbouring addresses, which in a grouped order are of other sites.
  static constexpr int copiers = site_threads / sites;
  static constexpr bool by_sites = stages_groups<K>(typename K::Vectors());
  __device__ __forceinline__ static unsigned copied_site() {
    return by_sites ? threadIdx.x % sites : threadIdx.x / copiers;
  }
  __device__ __forceinline__ static int copier_rank() {
    return static_cast<int>(by_sites ? threadIdx.x / sites : threadIdx.x % copiers);
  }

  // Calls body(v, where) for each staged vector, whose component c is where(0, c).
  template <class CursorsAt, class Body>
  __device__ __forceinline__ static void each_staged(const ThreadSite &site,
                                                     const CursorsAt &cursors_at,
                                                     const Body &body) {
    const auto cursors = cursors_at(site);
    const Tile<Shape<Form::strided>> tile{site.position.site, 0, 1, 0};
    K::Vectors::each([&](auto v) {
      if constexpr (K::staged_at[decltype(v)::position] >= 0) body(v, cursors[v].in_memory(tile));
    });
  }

  template <class V, class Where>
  __device__ __forceinline__ static const char *aligned_component(const Where &where, int c) {
    return reinterpret_cast<const char *>(V::is_grouped ? &where(0, c) : &where(0, 0) + c);
  }

  template <class V, class Where>
  __device__ __forceinline__ static void copy(bool is_aligned, const Where &where, Place *to) {
    constexpr int each = (V::components + copiers - 1) / copiers;
    if (!V::is_grouped && !is_aligned) {
#pragma unroll 3
      for (int c = copier_rank(); c < V::components; c += copiers) to[c].put(where(0, c));
      return;
    }
    typename V::Value values[each];
#pragma unroll
    for (int k = 0, c = copier_rank(); k < each; ++k, c += copiers)
      load_word<sizeof values[k], Load::once>(values + k, aligned_component<V>(where, c),
                                              c < V::components);
#pragma unroll
    for (int k = 0, c = copier_rank(); k < each; ++k, c += copiers) {
      if (c < V::components) to[c].put(values[k]);
    }
  }

  template <class V, class Where>
  __device__ __forceinline__ static void prefetch(const Where &where) {
    constexpr int step = V::is_grouped ? 1 : 64 / sizeof(typename V::Value);
#pragma unroll 3
    for (int c = copier_rank() * step; c < V::components; c += copiers * step)
      prefetch_to_l2(aligned_component<V>(where, c));
  }

  // Each thread has a few of the sums of arrays, and gives them the terms of all the block's sites.
  __device__ __forceinline__ void add_terms(const Place *all, const SiteWeights &own) {
#pragma unroll
    for (int round = 0; round < rounds; ++round) {
      const int weight = position_of(round) / K::reals, term = position_of(round) % K::reals;
      if (weight >= own.count) break;
      double terms[together][sites];
#pragma unroll
      for (int site = 0; site < sites; ++site) {
        const bool exists = site < own.sites;
        const auto part = [&](int k) {
          return exists ? math::part_at(all + site * pitch, K::term_parts()[term + k]) : 0;
        };
        if constexpr (K::projects) {
          const math::Z pair =
              math::Z{part(0), part(1)} * weight_at(own.first + weight * own.stride + site, exists);
          terms[0][site] = pair.re;
          terms[1][site] = pair.im;
        } else {
          terms[0][site] = part(0);
        }
      }
#pragma unroll
      for (int k = 0; k < together; ++k) add_run<sites>(sums_[round * together + k], terms[k]);
    }
  }

  Sum sums_[rounds > 0 ? own_sums : 1];
};

}  // namespace mvr::cuda
