// Compiles the library's .cu files without nvcc. Each kernel is declared here as a type of the same
// name and template parameters, so the code that chooses one gives the name that NVRTC is asked
// for.
#include <python/gpu/kernels.hpp>

// clang-format off
namespace mvr::cuda {

template <class, class, class> struct binned_products {};
template <class> struct copy_vectors {};
template <class, bool, class> struct direct_products {};
struct fetch {};
template <class, class> struct fused_gram_schmidt {};
template <class> struct merge_partials {};
template <class> struct merge_sums {};
template <class, class, int> struct ordered_update {};
struct seal_message {};
template <class, class> struct staged_products {};
template <class, class> struct staged_update {};
template <int> struct unpack {};
template <class, bool, int, int> struct update_few {};
template <class, bool, int, int> struct update_many {};
// clang-format on

template <class Kernel>
KernelCode code_of() {
  static const KernelCode code = python::compiled_later(typeid(Kernel));
  return code;
}

}  // namespace mvr::cuda

// NOLINTBEGIN(bugprone-suspicious-include)
#include <backends/cuda/blas/kernels/product_choices.cu>
#include <backends/cuda/blas/kernels/update_choices.cu>
#include <backends/cuda/ranks/kernels.cu>
#include <backends/cuda/runtime/host_table.cu>
// NOLINTEND(bugprone-suspicious-include)
