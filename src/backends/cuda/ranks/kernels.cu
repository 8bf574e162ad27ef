#include <backends/cuda/ranks/launches.hpp>
#include <mvreduce/detail/numeric/reducers.hpp>

#ifdef __CUDACC__
#include <backends/cuda/ranks/kernels.cuh>
#include <mvreduce/detail/cuda/kernel/resolve.cuh>
#endif

namespace mvr::cuda {

KernelCode seal_kernel() { return code_of<seal_message>(); }

KernelCode sums_kernel(Mode mode) {
  return mode == Mode::plain ? code_of<merge_sums<reducers::PlainSum>>()
                             : code_of<merge_sums<reducers::BinnedSum>>();
}

}  // namespace mvr::cuda
