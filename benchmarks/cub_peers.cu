// CUB gets the easier job: it accumulates in the data's own precision, and its norm may overflow.
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <type_traits>

#include "cuda_support.hpp"
#include "peers.hpp"

namespace bench {
namespace {

using std::int64_t;

template <class Real>
struct alignas(2 * sizeof(Real)) Pair {
  Real re, im;

  __host__ __device__ Pair operator+(Pair other) const { return {re + other.re, im + other.im}; }
};

template <class Real>
__host__ __device__ Real conj_times(Real a, Real b) {
  return a * b;
}

template <class Real>
__host__ __device__ Pair<Real> conj_times(Pair<Real> a, Pair<Real> b) {
  return {a.re * b.re + a.im * b.im, a.re * b.im - a.im * b.re};
}

template <class T>
struct Product {
  const T *x, *y;

  __host__ __device__ T operator()(int i) const { return conj_times(x[i], y[i]); }
};

template <class Real>
struct Square {
  __host__ __device__ Real operator()(Real a) const { return a * a; }
};

template <class Real>
struct Root {
  __host__ __device__ Real operator()(Real a) const { return sqrt(a); }
};

struct Times {
  int factor;

  __host__ __device__ int operator()(int i) const { return i * factor; }
};

class Reducer {
 public:
  Reducer(cudaStream_t stream, bool segmented) : stream_(stream), segmented_(segmented) {}

  // `count` runs of `length` terms, one after the other.
  template <class In, class Transform, class Out, class T>
  void operator()(In in, Transform transform, Out out, T zero, int length, int count) const {
    std::size_t bytes = scratch_bytes;
    if (segmented_) {
      const auto starts =
          thrust::make_transform_iterator(thrust::counting_iterator<int>(0), Times{length});
      check(cub::DeviceSegmentedReduce::Reduce(
          scratch_.get(), bytes, thrust::make_transform_iterator(in, transform), out, count, starts,
          starts + 1, cuda::std::plus<>(), zero, stream_));
      return;
    }
    for (int v = 0; v < count; ++v) {
      check(cub::DeviceReduce::TransformReduce(scratch_.get(), bytes, in + int64_t{v} * length,
                                               out + v, length, cuda::std::plus<>(), transform,
                                               zero, stream_));
    }
  }

 private:
  static constexpr std::size_t scratch_bytes = 1 << 20;

  cudaStream_t stream_;
  bool segmented_;
  std::shared_ptr<char> scratch_ = device_memory(scratch_bytes);
};

template <class Real, class T>
Contender peer_of(cudaStream_t stream, bool segmented) {
  const auto call = [reduce = Reducer(stream, segmented)](const Operands &call) {
    const int n = static_cast<int>(call.n), count = static_cast<int>(call.count);
    if (call.vectors[1] != nullptr) {
      const Product<T> product{static_cast<const T *>(call.vectors[0]),
                               static_cast<const T *>(call.vectors[1])};
      reduce(thrust::counting_iterator<int>(0), product, static_cast<T *>(call.results[0]), T{}, n,
             count);
    } else {
      const auto roots = thrust::make_transform_output_iterator(
          static_cast<Real *>(call.results[0]), Root<Real>());
      reduce(static_cast<const Real *>(call.vectors[0]), Square<Real>(), roots, Real{},
             std::is_class_v<T> ? 2 * n : n, count);
    }
  };
  return {"CUB", segmented ? "segmented" : "device-wide", call, std::is_same_v<Real, float>};
}

}  // namespace

std::vector<Contender> cub_peers(cudaStream_t stream, const Row &row, const Operands &sample) {
  if ((row.functor != "dotc" && row.functor != "nrm2") || sample.inc != 1 ||
      2 * sample.n * sample.count > INT32_MAX) {
    return {};
  }
  const auto peer = row.variant == 's'   ? peer_of<float, float>
                    : row.variant == 'd' ? peer_of<double, double>
                    : row.variant == 'c' ? peer_of<float, Pair<float>>
                                         : peer_of<double, Pair<double>>;
  if (sample.count > most_looped_vectors) return {peer(stream, true)};
  return {peer(stream, false), peer(stream, true)};
}

}  // namespace bench
