#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>

namespace bench {

inline void check(cudaError_t error) {
  if (error != cudaSuccess)
    throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(error));
}

inline void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw std::runtime_error(std::string("cuBLAS: ") + cublasGetStatusString(status));
  }
}

inline std::shared_ptr<char> device_memory(std::int64_t bytes) {
  void *memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  return {static_cast<char *>(memory), cudaFree};
}

// A handle with its best settings.
class Cublas {
 public:
  explicit Cublas(cudaStream_t stream) {
    cublasHandle_t handle = nullptr;
    check(cublasCreate(&handle));
    handle_.reset(handle, cublasDestroy);
    check(cublasSetStream(handle, stream));
    check(cublasSetWorkspace(handle, workspace_.get(), workspace_bytes));
    check(cublasSetAtomicsMode(handle, CUBLAS_ATOMICS_ALLOWED));
  }

  [[nodiscard]] cublasHandle_t handle() const { return handle_.get(); }

 private:
  static constexpr std::int64_t workspace_bytes = 32 << 20;  // what cuBLAS advises for Hopper

  std::shared_ptr<char> workspace_ = device_memory(workspace_bytes);
  std::shared_ptr<cublasContext> handle_;
};

}  // namespace bench
