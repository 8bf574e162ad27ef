// cuBLAS's routines by element type.
#pragma once

#include <cublas_v2.h>

namespace bench {

template <class T>
struct Blas;

template <>
struct Blas<float> {
  using Real = float;
  static constexpr float one = 1;
  static constexpr auto dotc = cublasSdot;
  static constexpr auto nrm2 = cublasSnrm2;
  static constexpr auto axpy = cublasSaxpy;
  static constexpr auto gemv = cublasSgemv;
  static constexpr auto batched_gemv = cublasSgemvStridedBatched;
  static constexpr auto gemm = cublasSgemm;
  static constexpr auto batched_gemm = cublasSgemmStridedBatched;
};

template <>
struct Blas<double> {
  using Real = double;
  static constexpr double one = 1;
  static constexpr auto dotc = cublasDdot;
  static constexpr auto nrm2 = cublasDnrm2;
  static constexpr auto axpy = cublasDaxpy;
  static constexpr auto gemv = cublasDgemv;
  static constexpr auto batched_gemv = cublasDgemvStridedBatched;
  static constexpr auto gemm = cublasDgemm;
  static constexpr auto batched_gemm = cublasDgemmStridedBatched;
};

template <>
struct Blas<cuComplex> {
  using Real = float;
  static constexpr cuComplex one{1, 0};
  static constexpr auto dotc = cublasCdotc;
  static constexpr auto nrm2 = cublasScnrm2;
  static constexpr auto gemv = cublasCgemv;
  static constexpr auto batched_gemv = cublasCgemvStridedBatched;
  static constexpr auto gemm = cublasCgemm;
  static constexpr auto batched_gemm = cublasCgemmStridedBatched;
};

template <>
struct Blas<cuDoubleComplex> {
  using Real = double;
  static constexpr cuDoubleComplex one{1, 0};
  static constexpr auto dotc = cublasZdotc;
  static constexpr auto nrm2 = cublasDznrm2;
  static constexpr auto gemv = cublasZgemv;
  static constexpr auto batched_gemv = cublasZgemvStridedBatched;
  static constexpr auto gemm = cublasZgemm;
  static constexpr auto batched_gemm = cublasZgemmStridedBatched;
};

}  // namespace bench
