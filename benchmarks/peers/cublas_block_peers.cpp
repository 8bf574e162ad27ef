#include "cublas_routines.hpp"
#include "harness/cuda_support.hpp"
#include "peers.hpp"

namespace bench {
namespace {

template <class T>
std::vector<BlockContender> peers_of(cublasHandle_t handle, const BlockOperands &sample) {
  static constexpr T one = Blas<T>::one, zero{};
  const auto gemm = [handle](const BlockOperands &call) {
    const auto [updates, n, m, k, xs, ys, matrix] = call;
    T *x = static_cast<T *>(xs), *y = static_cast<T *>(ys), *a = static_cast<T *>(matrix);
    check(updates ? Blas<T>::gemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, k, m, &one, x, n, a, m, &one,
                                  y, n)
                  : Blas<T>::gemm(handle, CUBLAS_OP_C, CUBLAS_OP_N, m, k, n, &one, x, n, y, n,
                                  &zero, a, m));
  };
  const auto gemv = [handle](const BlockOperands &call) {
    const auto [updates, n, m, k, xs, ys, matrix] = call;
    T *x = static_cast<T *>(xs), *y = static_cast<T *>(ys), *a = static_cast<T *>(matrix);
    check(updates ? Blas<T>::gemv(handle, CUBLAS_OP_N, n, m, &one, x, n, a, 1, &one, y, 1)
                  : Blas<T>::gemv(handle, CUBLAS_OP_C, n, m, &one, x, n, y, 1, &zero, a, 1));
  };
  std::vector<BlockContender> peers{{"cuBLAS", "gemm", gemm}};
  if (sample.k == 1) peers.push_back({"cuBLAS", "gemv", gemv});
  return peers;
}

}  // namespace

std::vector<BlockContender> cublas_block_peers(cublasContext *handle, char variant,
                                               const BlockOperands &sample) {
  check(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST));
  const auto peers = variant == 's'   ? peers_of<float>
                     : variant == 'd' ? peers_of<double>
                     : variant == 'c' ? peers_of<cuComplex>
                                      : peers_of<cuDoubleComplex>;
  return peers(handle, sample);
}

}  // namespace bench
