// A block of a functor of sites: which vectors it has, and how it retires.
#pragma once

#include <mvreduce/detail/cuda/grid/retirement.cuh>
#include <mvreduce/detail/cuda/sites/teams.cuh>
#include <mvreduce/detail/cuda/sites/threads.cuh>

namespace mvr::cuda {

// F is the kernel body.
template <class F, class Summation>
class SiteBlock {
 public:
  using Schedule =
      std::conditional_t<(F::held_places > 0), SiteTeams<F, Summation>, SiteThreads<F, Summation>>;
  using Scalars = typename F::template Scalars<Summation>;

 private:
  using Sum = typename Summation::Sum;
  static constexpr bool is_plain = std::is_same_v<Summation, reducers::Plain>;
  // Blocks hand each other plain sums in pairs, and binned ones singly.
  using Bundle = std::conditional_t<is_plain, math::Z, Sum>;
  using EncodedBundle =
      std::conditional_t<is_plain, EncodedSum<Bundle>, EncodedAccumulator<Bundle>>;
  static constexpr int warps = site_threads / warp_threads, in_bundle = is_plain ? 2 : 1;
  static constexpr int max_bundles = (Schedule::weights * F::reals + in_bundle - 1) / in_bundle;
  static constexpr int scalar_words = std::is_empty_v<Scalars> ? 0 : sizeof(Scalars) / 8;
  static constexpr int scalar_slot_bytes = scalar_words == 0 ? 0 : slot_bytes(sizeof(Scalars));

  // What shared memory has, once the block has read its sites.
  struct Ending {
    Bundle bundles[max_bundles + 1];
    double values[F::reals + 1];
    typename F::Results results;
  };

 public:
  static constexpr int weights = Schedule::weights, sites = Schedule::sites;
  static constexpr int partial_bytes = max_bundles * sizeof(EncodedBundle) + scalar_slot_bytes;
  static constexpr int fan_in = F::reals > 0 ? tuning::sites::fan_in : tuning::sites::scalar_fan_in;
  static constexpr int shared_bytes = Schedule::template dynamic_bytes<sizeof(Ending)>;

  __device__ __forceinline__ explicit SiteBlock(const SiteLaunch &launch) : launch_(launch) {
    const unsigned tiles = F::projects ? launch.weight_tiles : 1, rest = blockIdx.x / tiles;
    const unsigned fastest = launch.side_by_side != 0 ? launch.side_by_side : launch.blocks;
    const unsigned slow = rest / fastest, fast = rest - slow * fastest;
    weight_tile_ = blockIdx.x % tiles;
    block_ = launch.side_by_side != 0 ? slow : fast;
    vector_ = (launch.side_by_side != 0 ? fast : slow) * (site_threads >> launch.threads_log2);
    own_vector_ = vector_ + (threadIdx.x >> launch.threads_log2);
  }

  // The thread's. In the last group of vectors there may be no such vector.
  [[nodiscard]] __device__ __forceinline__ unsigned own_vector() const { return own_vector_; }

  // Calls body(site, at) for each site that the thread is to run the body on. cursors_at(site)
  // gives the accessors.
  template <class CursorsAt, class Body>
  __device__ __forceinline__ void each_site(unsigned vector, const Stretch &own,
                                            typename F::Coefficients coefficients,
                                            const CursorsAt &cursors_at, const Body &body) {
    const SiteWalk walk(launch_, vector, own, first_weight(), own_weight_count());
    schedule_.each_site(launch_, walk, block_, shared(), coefficients, cursors_at, body);
  }

  // Calls body(vector) for each of the block's vectors. The functions below are for that one.
  template <class Body>
  __device__ __forceinline__ void each_vector(const Body &body) {
    const unsigned end = min(vector_ + (site_threads >> launch_.threads_log2), launch_.count);
#pragma unroll 1
    for (; vector_ < end; ++vector_) {
      __syncthreads();  // before shared memory is used again
      body(vector_);
    }
  }

  // True in the block that is left with the whole vector's sums in shared memory, and with its
  // scalar reductions in thread 0.
  __device__ __forceinline__ bool retire(const Scalars &own) {
    scalars_ = own_vector_ == vector_ ? own : Scalars();
    merge_warps();
    const BlockIndex index{vector_ * launch_.weight_tiles + weight_tile_, block_, launch_.blocks};
    TreeNode node(launch_.tree, index);
    node.take_ticket(launch_.tree);
    const int t = static_cast<int>(threadIdx.x);
    const int count = (own_weight_count() * F::reals + in_bundle - 1) / in_bundle;
    const unsigned slots = launch_.tree.slots;
    std::uint64_t *partials =
        launch_.tree.partials + std::size_t{index.group} * slots * (partial_bytes / 8);
    const PartialSlots<EncodedBundle> of_arrays(
        partials + std::size_t{slots} * (scalar_slot_bytes / 8), slots * count);
    unsigned merging = site_threads;
    const bool is_last = node.climb(
        launch_.tree, [&] { merge_scalars(merging); },
        [&](unsigned slot) {
          post_scalars(partials, slot);
          for (int i = t; i < count; i += site_threads)
            of_arrays.post(slot * count + i, EncodedBundle::of(ending().bundles[i]));
        },
        [&](const TreeNode &retired) {
#pragma unroll 1
          for (int i = t; i - t < count; i += site_threads) {
            Bundle total{};
            const unsigned end = i < count ? (retired.first_slot + retired.children) * count : 0;
            of_arrays.collect(retired.first_slot * count + i, end, count,
                              [&](const Bundle &later) { merge(total, later); });
            if (i < count) ending().bundles[i] = total;
          }
          collect_scalars(partials, retired);
          merging = retired.children <= warp_threads ? warp_threads : site_threads;
        });
    if (is_last) __syncthreads();
    return is_last;
  }

  // The rest is for the block that retire() was true in.
  __device__ __forceinline__ void write_accumulators(const ResultOperand &operand) const {
    constexpr int each = F::reals * (sizeof(Sum) / 8);
    const std::int64_t first = first_output() * (scalar_words + each);
    if constexpr (scalar_words > 0) {
      const auto words = Words<Scalars>::of(scalars_);
#pragma unroll
      for (int i = 0; i < scalar_words; ++i) {
        if (threadIdx.x == 0) write_words(operand, first + i, words.at[i]);
      }
    }
    write_all(operand, first + scalar_words, ending().bundles, own_weight_count() * each);
  }

  // A projection's sums are its result.
  __device__ __forceinline__ void write_sums(const ResultOperand &operand) const {
    for (int i = static_cast<int>(threadIdx.x); i < own_weight_count() * F::reals;
         i += site_threads)
      write_result(operand, first_output() * F::reals + i, sums()[i].value());
  }

  // One thread finalises, and all write the results.
  template <class ResultOperands>
  __device__ __forceinline__ void write_results(const ResultOperands &operands,
                                                typename F::Coefficients coefficients,
                                                std::int64_t sites) const {
    for (int i = static_cast<int>(threadIdx.x); i < F::reals; i += site_threads)
      ending().values[i] = sums()[i].value();
    __syncthreads();
    if (threadIdx.x == 0)
      F::finalise(coefficients, scalars_, ending().values, sites, ending().results);
    __syncthreads();
    ending().results.each([&](auto at, const auto &value) {
      constexpr int words = sizeof value / 8;
      write_all(operands.at[decltype(at)::position], first_output() * words, &value, words);
    });
  }

  // For a vector for which only_if is false.
  template <class ResultOperands>
  __device__ __forceinline__ void skip(const ResultOperands &operands) const {
    if (launch_.keeps_accumulators)
      return skip_words(operands.at[0], sizeof(typename F::template Accumulator<Summation>) / 8);
    typename F::Results().each([&](auto at, const auto &value) {
      skip_words(operands.at[decltype(at)::position], sizeof value / 8);
    });
  }

 private:
  __device__ __forceinline__ void skip_words(const ResultOperand &operand, unsigned words) const {
    for (unsigned i = threadIdx.x; block_ == 0 && i < words; i += site_threads)
      skip_result<std::uint64_t>(operand, first_output() * words + i);
  }

  __device__ __forceinline__ static char *shared() {
    return Schedule::template memory<sizeof(Ending)>();
  }
  __device__ __forceinline__ static Ending &ending() {
    return *reinterpret_cast<Ending *>(shared());
  }
  __device__ __forceinline__ static Sum *sums() {
    return reinterpret_cast<Sum *>(ending().bundles);
  }

  [[nodiscard]] __device__ __forceinline__ std::int64_t first_weight() const {
    return std::int64_t{weight_tile_} * weights;
  }
  [[nodiscard]] __device__ __forceinline__ int own_weight_count() const {
    return weights == 1 ? 1
                        : static_cast<int>(
                              min(launch_.weights.count - first_weight(), std::int64_t{weights}));
  }
  [[nodiscard]] __device__ __forceinline__ std::int64_t first_output() const {
    return vector_ * launch_.weights.count + first_weight();
  }

  __device__ __forceinline__ static void merge(math::Z &sums, const math::Z &later) {
    sums += later;
  }
  __device__ __forceinline__ static void merge(Sum &sum, const Sum &later) { sum.merge(later); }

  __device__ __forceinline__ static void write_all(const ResultOperand &operand, std::int64_t first,
                                                   const void *words, int count) {
    for (int i = static_cast<int>(threadIdx.x); i < count; i += site_threads) {
      std::uint64_t word = 0;
      memcpy(&word, static_cast<const Words<std::uint64_t> *>(words) + i, sizeof word);
      write_words(operand, first + i, word);
    }
  }

  // In the order of the warps, so that the bits are the same on every run.
  __device__ __forceinline__ void merge_warps() const {
    if constexpr (F::reals > 0) {
      for (unsigned i = threadIdx.x; i < max_bundles; i += site_threads)
        ending().bundles[i] = Bundle{};
#pragma unroll 1
      for (unsigned warp = 0; warp < warps; ++warp) {
        __syncthreads();
        if (warp == threadIdx.x / warp_threads && own_vector_ == vector_)
          schedule_.each_sum([](int position, const Sum &sum) { sums()[position].merge(sum); });
      }
      __syncthreads();
    }
  }

  __device__ __forceinline__ void merge_scalars([[maybe_unused]] unsigned threads) {
    if constexpr (scalar_words > 0) {
      __shared__ typename BlockReduce<Scalars>::TempStorage storage;
      BlockReduce<Scalars>(storage).reduce(scalars_, threads, threadIdx.x);
    }
  }

  __device__ __forceinline__ void post_scalars([[maybe_unused]] std::uint64_t *partials,
                                               [[maybe_unused]] unsigned slot) const {
    if constexpr (scalar_words > 0) {
      using Encoded = EncodedAccumulator<Scalars>;
      if (threadIdx.x == 0)
        PartialSlots<Encoded>(partials, launch_.tree.slots).post(slot, Encoded::of(scalars_));
    }
  }

  __device__ __forceinline__ void collect_scalars([[maybe_unused]] std::uint64_t *partials,
                                                  [[maybe_unused]] const TreeNode &node) {
    if constexpr (scalar_words > 0) {
      scalars_ = Scalars();
      PartialSlots<EncodedAccumulator<Scalars>>(partials, launch_.tree.slots)
          .collect(node.first_slot + threadIdx.x, node.first_slot + node.children, site_threads,
                   [&](const Scalars &later) { scalars_.merge(later); });
    }
  }

  const SiteLaunch &launch_;
  unsigned weight_tile_, block_;
  unsigned vector_, own_vector_;  // the one that is to retire next, and the thread's
  Schedule schedule_;
  Scalars scalars_;
};

}  // namespace mvr::cuda
