// Sums an array that each thread of a warp has made for its own site. The terms pass through shared
// memory, so that each lane holds only a few of the sums, however large the array is.
#pragma once

#include <mvreduce/detail/cuda/arch/matrix.cuh>
#include <mvreduce/detail/cuda/arch/memory.cuh>
#include <mvreduce/detail/cuda/arch/scheduling.cuh>
#include <mvreduce/detail/numeric/reducers.hpp>

namespace mvr::cuda {

// `count` weights for each of a few consecutive sites.
struct SiteWeights {
  const mvr_z *first;
  std::int64_t stride;
  int count, sites;
};

// Zero unless it is `wanted`.
__device__ __forceinline__ math::Z weight_at(const mvr_z *address, bool wanted) {
  math::Z weight{0, 0};
  load_word<sizeof weight, Load::or_keep>(&weight, reinterpret_cast<const char *>(address), wanted);
  return weight;
}

// This may change the terms.
template <int Length>
__device__ __forceinline__ void add_run(reducers::BinnedSum &sum, double *terms) {
  sum.add_run(terms, Length);
}

template <int Length>
__device__ __forceinline__ void add_run(reducers::PlainSum &sum, const double *terms) {
  double chains[4] = {-0.0, -0.0, -0.0, -0.0};
#pragma unroll
  for (int i = 0; i < Length; ++i) chains[i % 4] += terms[i];
  sum.add((chains[0] + chains[1]) + (chains[2] + chains[3]));
}

// Lane i has the sums i, i + 32, ... of `Reals` real terms. If IsWeighted, the terms are complex,
// and are multiplied by one weight.
template <class Sum, int Reals, bool IsWeighted>
class LaneSums {
  static constexpr int rounds = (Reals + warp_threads - 1) / warp_threads, pitch = warp_threads + 1;
  static constexpr int unrolled = rounds <= 2 ? 2 : 1;

 public:
  static constexpr int weights = 1;
  static constexpr int buffer_bytes = (detail::minimum(Reals, warp_threads) * pitch + 1) / 2 * 16;

  __device__ __forceinline__ void add(const double *terms, const SiteWeights &warp, void *buffer) {
    const int lane = static_cast<int>(threadIdx.x % warp_threads);
    auto *rows = static_cast<double (*)[pitch]>(buffer);
    const math::Z weight = IsWeighted ? weight_at(warp.first + lane, lane < warp.sites) : math::Z{};
#pragma unroll unrolled
    for (int round = 0; round < rounds; ++round, terms += warp_threads) {
      const int count = Reals - round * warp_threads;
#pragma unroll
      for (int i = 0; i < warp_threads; i += 2) {
        if (i >= count) break;
        math::Z pair{terms[i], i + 1 < count ? terms[i + 1] : 0};
        if constexpr (IsWeighted) pair = pair * weight;
        rows[i][lane] = lane < warp.sites ? pair.re : 0;
        if (i + 1 < count) rows[i + 1][lane] = lane < warp.sites ? pair.im : 0;
      }
      __syncwarp();
      if (lane < count) add_run<warp_threads>(sums_[round], rows[lane]);
      __syncwarp();
    }
  }

  // Calls body(position, sum) for each of this lane's sums.
  template <class Body>
  __device__ __forceinline__ void each_sum(const Body &body) const {
#pragma unroll unrolled
    for (int round = 0; round < rounds; ++round) {
      const int position = round * warp_threads + static_cast<int>(threadIdx.x % warp_threads);
      if (position < Reals) body(position, sums_[round]);
    }
  }

 private:
  Sum sums_[rounds > 0 ? rounds : 1];
};

// The plain sums of a projection: complex terms times many weights, on the matrix instructions.
template <int Reals>
class MatrixSums {
  static constexpr int entries = Reals / 2, down = (entries + 7) / 8;
  static constexpr int across =
      down >= tuning::sites::matrix_tiles
          ? 1
          : detail::minimum(tuning::sites::matrix_tiles / down, tuning::sites::max_weight_tiles);
  static constexpr int at_once = detail::minimum(down, 2);  // the tiles down that the buffer holds
  static constexpr int steps = warp_threads / 4;
  static constexpr int pitch =
      warp_threads + 4;  // so that two entries' sites are in different banks

 public:
  static constexpr int weights = 8 * across;
  static constexpr int buffer_bytes = sizeof(double2) * 8 * at_once * pitch;

  __device__ __forceinline__ void add(const double *terms, const SiteWeights &warp, void *buffer) {
    const int lane = static_cast<int>(threadIdx.x % warp_threads);
    auto *rows = static_cast<double2(*)[pitch]>(buffer);
#pragma unroll
    for (int first = 0; first < down; first += at_once) {
#pragma unroll
      for (int row = 0; row < 8 * at_once; ++row) {
        const int entry = 8 * first + row, re = 2 * entry;
        const bool exists = entry < entries && lane < warp.sites;
        rows[row][lane] = exists ? double2{terms[re], terms[re + 1]} : double2{};
      }
      __syncwarp();
      multiply(first, rows, warp);
      __syncwarp();
    }
  }

  // Calls body(position, sum) for each of this lane's sums. The weight varies slowest.
  template <class Body>
  __device__ __forceinline__ void each_sum(const Body &body) const {
#pragma unroll
    for (int tile = 0; tile < down * across * 2; ++tile) {
      const int row = tile / 2 / across, column = tile / 2 % across, entry = 8 * row + quad();
      const int position = (8 * column + 2 * lane_in_quad() + tile % 2) * Reals + 2 * entry;
      if (entry >= entries) continue;
      body(position, reducers::PlainSum{sums_[row][column][tile % 2].re});
      body(position + 1, reducers::PlainSum{sums_[row][column][tile % 2].im});
    }
  }

 private:
  // A step takes four sites. The weights of the next steps are loaded while those of this one are
  // used.
  __device__ __forceinline__ void multiply(int first, const double2 (*rows)[pitch],
                                           const SiteWeights &warp) {
    constexpr int ahead = 2;
    const mvr_z *own = warp.first + quad() * warp.stride + lane_in_quad();
    make_opaque(own);  // or the addresses of all the tiles are kept in registers between sites
    math::Z loaded[ahead + 1][across];
    const auto load = [&](int step) {
#pragma unroll
      for (int column = 0; column < across; ++column) {
        const bool exists =
            8 * column + quad() < warp.count && 4 * step + lane_in_quad() < warp.sites;
        loaded[step % (ahead + 1)][column] =
            weight_at(own + warp.stride * 8 * column + std::int64_t{4} * step, exists);
      }
    };
#pragma unroll
    for (int step = -ahead; step < steps; ++step) {
      if (step + ahead < steps) load(step + ahead);
      if (step < 0) continue;
      math::Z terms[at_once];
#pragma unroll
      for (int row = 0; row < at_once; ++row) {
        const double2 term = rows[8 * row + quad()][4 * step + lane_in_quad()];
        terms[row] = {term.x, term.y};
      }
#pragma unroll
      for (int column = 0; column < across; ++column) {
        if (column > 0 && 8 * column >= warp.count) break;
#pragma unroll
        for (int row = 0; row < at_once && first + row < down; ++row) {
          math::Z(&sums)[2] = sums_[first + row][column];
          multiply_add(sums[0], sums[1], terms[row], loaded[step % (ahead + 1)][column]);
        }
      }
    }
  }

  math::Z sums_[down][across][2] = {};
};

}  // namespace mvr::cuda
