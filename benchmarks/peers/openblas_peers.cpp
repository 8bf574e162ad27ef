#include <cblas.h>
#include <omp.h>

#include <complex>

#include "peers.hpp"

namespace bench {
namespace {

using C = std::complex<float>;
using Z = std::complex<double>;

void dotc(int n, const float *x, const float *y, int inc, float *to) {
  *to = cblas_sdot(n, x, inc, y, inc);
}
void dotc(int n, const double *x, const double *y, int inc, double *to) {
  *to = cblas_ddot(n, x, inc, y, inc);
}
void dotc(int n, const C *x, const C *y, int inc, C *to) { cblas_cdotc_sub(n, x, inc, y, inc, to); }
void dotc(int n, const Z *x, const Z *y, int inc, Z *to) { cblas_zdotc_sub(n, x, inc, y, inc, to); }
float nrm2(int n, const float *x, int inc) { return cblas_snrm2(n, x, inc); }
double nrm2(int n, const double *x, int inc) { return cblas_dnrm2(n, x, inc); }
float nrm2(int n, const C *x, int inc) { return cblas_scnrm2(n, x, inc); }
double nrm2(int n, const Z *x, int inc) { return cblas_dznrm2(n, x, inc); }

template <class T>
void one_vector(const Operands &call, std::int64_t v) {
  const int n = static_cast<int>(call.n), inc = static_cast<int>(call.inc);
  const T *x = static_cast<const T *>(call.vectors[0]) + v * call.stride;
  if (call.vectors[1] == nullptr) {
    static_cast<decltype(nrm2(n, x, inc)) *>(call.results[0])[v] = nrm2(n, x, inc);
  } else {
    dotc(n, x, static_cast<const T *>(call.vectors[1]) + v * call.stride, inc,
         static_cast<T *>(call.results[0]) + v);
  }
}

void use_threads(int threads) {
  const int team = omp_get_max_threads();
  if (openblas_get_num_threads() != threads) openblas_set_num_threads(threads);
  omp_set_num_threads(team);  // which a build of OpenBLAS on OpenMP has just changed
}

template <class T>
std::vector<Contender> peers_of(bool single) {
  const auto threads_over_vectors = [](const Operands &call) {
    use_threads(1);
#pragma omp parallel for if (call.count > 1)
    for (std::int64_t v = 0; v < call.count; ++v) one_vector<T>(call, v);
  };
  const auto threads_in_calls = [](const Operands &call) {
    use_threads(omp_get_max_threads());
    for (std::int64_t v = 0; v < call.count; ++v) one_vector<T>(call, v);
  };
  return {{"OpenBLAS", "threads over vectors", threads_over_vectors, single},
          {"OpenBLAS", "threads in each call", threads_in_calls, single}};
}

}  // namespace

std::vector<Contender> openblas_peers(const Row &row, const Operands &sample) {
  if ((row.functor != "dotc" && row.functor != "nrm2") || sample.n * sample.inc > INT32_MAX)
    return {};
  if (row.vectors[0].is_integer) return {};
  switch (row.variant[0]) {
    case 's':
      return peers_of<float>(true);
    case 'd':
      return peers_of<double>(false);
    case 'c':
      return peers_of<C>(true);
    default:
      return peers_of<Z>(false);
  }
}

}  // namespace bench
