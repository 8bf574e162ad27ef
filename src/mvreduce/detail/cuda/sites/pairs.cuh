// The block form of Project(conj(x) @ y, w), which is a meson field. At each site a block makes the
// 32 x 32 inner products on the matrix instructions, once, and then adds them to the sums of every
// weight. A matrix product for each weight would take several times the arithmetic.
#pragma once

#include <mvreduce/detail/cuda/access/cursor.cuh>
#include <mvreduce/detail/cuda/arch/async_copy.cuh>
#include <mvreduce/detail/cuda/arch/matrix.cuh>
#include <mvreduce/detail/cuda/grid/poll_limit.cuh>
#include <mvreduce/detail/cuda/grid/scratch_users.cuh>
#include <mvreduce/detail/cuda/kernel/operands.cuh>
#include <mvreduce/order.hpp>

namespace mvr::cuda {

// Four sites of the block's x and y and of its weights, in shared memory. `Format` is a
// detail::Element with the functor's site.
template <class Format>
struct alignas(16) PairStage {
  using T = typename Format::Stored;
  static constexpr int sites = 4, size = Format::order().site, padded = (size + 3) / 4 * 4;

  // The x come first. With four spare elements, neighbouring rows start in different banks.
  alignas(16) T rows[2 * site_pairs_side][sites * padded + 4];
  double2 weights[site_pairs_weights][sites];
};

template <class Format>
class SitePairs {
  using Stage = PairStage<Format>;
  using T = typename Stage::T;
  static constexpr int side = site_pairs_side, stages = tuning::sites::pair_stages;
  static constexpr int at_once = 2;  // the sites whose products a thread holds
  static constexpr bool is_grouped = Format::order().is_grouped();
  static_assert(2 * side * Stage::sites == block_threads);

 public:
  static constexpr int shared_bytes = stages * sizeof(Stage);

  __device__ __forceinline__ SitePairs(const SitePairsLaunch &launch,
                                       const Table<block_table_words> &table)
      : launch_(launch), table_(table) {}

  __device__ __forceinline__ void run() {
    extern __shared__ uint4 dynamic_storage[];
    auto *ring = reinterpret_cast<Stage *>(dynamic_storage);
    if (threadIdx.x == 0) claim_job();
    __syncthreads();
    Source &source = job().sources[threadIdx.x / 4];
    if (lane_in_quad() == 0) source = own_source();
    __syncwarp();
    const std::int64_t all = detail::ceil_div(launch_.selection.sites, Stage::sites),
                       first = all * job().part / launch_.parts,
                       end = all * (job().part + 1) / launch_.parts;
    const auto filling = [&](std::int64_t stage, int place) {
      return start_filling(ring[place], source, min(stage, end - 1) * Stage::sites, stage < end);
    };
#pragma unroll 1
    for (int ahead = 0; ahead < stages - 1; ++ahead) {
      copy(filling(first + ahead, ahead), 0, Stage::padded);
      end_batch_of_copies();
    }
    int place = 0;
#pragma unroll 1
    for (std::int64_t stage = first; stage < end; ++stage, place = (place + 1) % stages) {
      wait_for_copies<stages - 2>();
      __syncthreads();  // everyone's copies of this stage have come, and everyone has left the last
      const Filling later = filling(stage + stages - 1, (place + stages - 1) % stages);
#pragma unroll
      for (int s = 0; s < Stage::sites; s += at_once) add(ring[place], s, later);
      end_batch_of_copies();
    }
    add_to_matrix();
  }

 private:
  // The vector of which a thread copies a quarter.
  struct Source {
    detail::Position origin;
    const mvr_z *weights;
    bool exists;
  };

  // The block's share of the work. The sums need the registers, so this is in shared memory.
  struct Job {
    unsigned group, part, slice;
    int first_weight, first_row, first_column, weights;
    Source sources[2 * side];
  };

  __device__ __forceinline__ static Job &job() {
    __shared__ Job shared;
    return shared;
  }

  // What a thread needs to copy its share of a stage, which is Stage::padded elements.
  struct Filling {
    T *row;
    const char *site;
    std::int64_t step;
    int sites;  // those of the four that exist
  };

  // The group's tickets, and then whose turn it is to add to the matrix.
  [[nodiscard]] __device__ __forceinline__ unsigned *counters() const {
    return launch_.counters + std::size_t{2} * job().group;
  }

  // The groups vary fastest over the grid, so the parts of one group start long after each other. A
  // part is taken by ticket, so that every earlier one belongs to a block that is running.
  __device__ __forceinline__ void claim_job() const {
    unsigned rest = job().group = blockIdx.x % (gridDim.x / launch_.parts);
    const auto take = [&](std::int64_t count, int tile) {
      const auto tiles = static_cast<unsigned>(detail::ceil_div(count, tile));
      const unsigned own = rest % tiles;
      rest /= tiles;
      return static_cast<int>(own) * tile;
    };
    job().first_weight = take(launch_.weights.count, site_pairs_weights);
    job().first_row = take(launch_.rows, side);
    job().first_column = take(launch_.columns, side);
    job().slice = rest;
    job().weights = static_cast<int>(
        min(launch_.weights.count - job().first_weight, std::int64_t{site_pairs_weights}));
    if (launch_.parts > 1) enter_scratch(launch_.users);
    job().part = launch_.parts == 1 ? 0 : atomicInc(counters(), launch_.parts - 1);
  }

  [[nodiscard]] __device__ __forceinline__ Source own_source() const {
    const int row = static_cast<int>(threadIdx.x / 4);
    const bool is_x = row < side;
    const int vector = is_x ? job().first_row + row : job().first_column + row - side;
    const bool exists = vector < (is_x ? launch_.rows : launch_.columns);
    return {
        launch_.selection.origin((exists ? vector : 0) * launch_.selection.slices + job().slice),
        launch_.weights.of(job().slice, job().first_weight + (row < job().weights ? row : 0)),
        exists};
  }

  // Finds one of the stage's sites, and copies the weights.
  [[nodiscard]] __device__ __forceinline__ Filling start_filling(Stage &stage, const Source &source,
                                                                 std::int64_t first,
                                                                 bool is_wanted) const {
    const int row = static_cast<int>(threadIdx.x / 4), own = lane_in_quad();
    const std::int64_t left = is_wanted ? launch_.selection.sites - first : 0;
    const auto sites = static_cast<int>(min(left, std::int64_t{Stage::sites}));
    const std::int64_t index = first + (own < sites ? own : 0);
    const detail::Position position = launch_.selection.at(source.origin, index);
    detail::Order::Place place = Format::order().place(position.site, launch_.n, sizeof(T));
    make_opaque(place.step);  // or each of its multiples is kept in registers between stages
    if (row < site_pairs_weights)
      start_copy<sizeof(mvr_z)>(&stage.weights[row][own], source.weights + index,
                                row < job().weights && own < sites);
    const VectorOperand &operand = row < side ? launch_.x : launch_.y;
    return {stage.rows[row], first_of(operand, table_, position.field) + place.first, place.step,
            source.exists ? sites : 0};
  }

  // A quad copies neighbouring addresses: four sites in a grouped order, and otherwise four
  // elements of a site, whose address the lane that has found it tells the others.
  __device__ __forceinline__ static void copy(const Filling &filling, int first, int end) {
    constexpr int size = sizeof(T), together = Format::order().together;
    const int own = lane_in_quad();
#pragma unroll
    for (int i = 0; i < Stage::padded; ++i) {
      if (i < first || i >= end) continue;
      const int s = is_grouped ? own : i / (Stage::padded / 4),
                c = is_grouped ? i : i % (Stage::padded / 4) * 4 + own;
      const bool is_element = c < Stage::size;
      const std::int64_t offset =
          is_grouped ? c / together * filling.step + c % together * size : c * size;
      const auto own_site = reinterpret_cast<std::uintptr_t>(filling.site);
      const std::uintptr_t site = is_grouped ? own_site : __shfl_sync(~0U, own_site, s, 4);
      start_copy<size>(filling.row + s * Stage::padded + c,
                       // NOLINTNEXTLINE(performance-no-int-to-ptr)
                       reinterpret_cast<const char *>(site) + (is_element ? offset : 0),
                       s < filling.sites && is_element);
    }
  }

  // A warp has 16 rows and 8 columns, which are two tiles of the matrix instruction.
  [[nodiscard]] __device__ __forceinline__ static int own_row(int tile) {
    return static_cast<int>(threadIdx.x / warp_threads / 4) * 16 + 8 * tile + quad();
  }
  [[nodiscard]] __device__ __forceinline__ static int warp_column() {
    return static_cast<int>(threadIdx.x / warp_threads % 4) * 8;
  }

  // A warp that starts many copies at once stalls until memory has served them. So those of a later
  // stage are spread over the steps of the arithmetic.
  __device__ __forceinline__ void add(const Stage &stage, int first, const Filling &later) {
    constexpr int steps = Stage::padded / 4 + site_pairs_weights / 2,
                  all_steps = steps * Stage::sites / at_once;
    const auto copy_some = [&](int step) {
      step += first / at_once * steps;
      copy(later, step * Stage::padded / all_steps, (step + 1) * Stage::padded / all_steps);
    };
    const auto element = [&](int row, int at) {
      using Pair = std::conditional_t<sizeof(T) == 16, double2, float2>;
      const Pair value = *reinterpret_cast<const Pair *>(&stage.rows[row][at + lane_in_quad()]);
      return math::Z{value.x, value.y};
    };
    math::Z products[at_once][2][2] = {};
#pragma unroll
    for (int c = 0; c < Stage::padded; c += 4) {
      copy_some(c / 4);
#pragma unroll
      for (int s = 0; s < at_once; ++s) {
        const math::Z y = element(side + warp_column() + quad(), (first + s) * Stage::padded + c);
#pragma unroll
        for (int tile = 0; tile < 2; ++tile) {
          multiply_add(products[s][tile][0], products[s][tile][1],
                       math::conjugate(element(own_row(tile), (first + s) * Stage::padded + c)), y);
        }
      }
    }
#pragma unroll
    for (int j = 0; j < site_pairs_weights; ++j) {
      if (j % 2 == 0) copy_some(Stage::padded / 4 + j / 2);
      if (j >= job().weights) continue;
#pragma unroll
      for (int s = 0; s < at_once; ++s) {
        const double2 weight = stage.weights[j][first + s];
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          const math::Z product = products[s][i / 2][i % 2];
          math::Z &sum = sums_[j][i];
          sum.re = fma(-product.im, weight.y, fma(product.re, weight.x, sum.re));
          sum.im = fma(product.im, weight.x, fma(product.re, weight.y, sum.im));
        }
      }
    }
  }

  // The sums of a block are too many for the scratch memory. So the parts add theirs to the matrix
  // itself, one after the other, which also fixes the order of the additions.
  __device__ __forceinline__ void add_to_matrix() const {
    const unsigned part = job().part;
    unsigned *turn = counters() + 1;
    if (part > 0 && threadIdx.x == 0) {
      for (PollLimit limit; atomicAdd(turn, 0) != part;) limit.count_poll_and_pause();
      __threadfence();
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int row = job().first_row + own_row(i / 2),
                column = job().first_column + warp_column() + 2 * lane_in_quad() + i % 2;
      if (row >= launch_.rows || column >= launch_.columns) continue;
      mvr_z *entry = launch_.matrix + job().first_weight +
                     ((row + column * launch_.ld) * launch_.selection.slices + job().slice) *
                         launch_.weights.count;
      math::Z totals[site_pairs_weights];
#pragma unroll
      for (int j = 0; j < site_pairs_weights; ++j) {
        totals[j] = sums_[j][i];
        if (part > 0 && j < job().weights)
          totals[j] += math::Z{__ldcg(&entry[j].re), __ldcg(&entry[j].im)};
      }
#pragma unroll
      for (int j = 0; j < site_pairs_weights; ++j) {
        if (j < job().weights)
          entry[j] = {math::canonical(totals[j].re), math::canonical(totals[j].im)};
      }
    }
    if (launch_.parts == 1) return;
    __syncthreads();
    if (threadIdx.x != 0) return;
    __threadfence();
    atomicExch(turn, (part + 1) % launch_.parts);
    if (part + 1 >= launch_.parts) leave_scratch(launch_.users, launch_.parts);
  }

  const SitePairsLaunch &launch_;
  const Table<block_table_words> &table_;
  math::Z sums_[site_pairs_weights][4] = {};
};

template <class Format>
static __global__ void __launch_bounds__(block_threads, 1)
    site_pairs_kernel(const __grid_constant__ SitePairsLaunch launch,
                      const __grid_constant__ Table<block_table_words> table) {
  wait_then_let_next_kernel_start();
  SitePairs<Format>(launch, table).run();
}

}  // namespace mvr::cuda
