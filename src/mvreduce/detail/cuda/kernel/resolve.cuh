// How the host finds a kernel.
#pragma once

namespace mvr::cuda {

template <auto Function>
int resolve(void **function) {
  const cudaError_t error = cudaGetFuncBySymbol(reinterpret_cast<cudaFunction_t *>(function),
                                                reinterpret_cast<const void *>(Function));
  if (error != cudaSuccess) cudaGetLastError();  // or the caller's next check would report it again
  return error;
}

}  // namespace mvr::cuda
