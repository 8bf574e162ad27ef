src_include = include_directories('.')

# What any C++ compiler builds, first without CUDA's headers and then with them.
runtime_sources = files(
  'runtime/blocks/entry_points.cpp',
  'runtime/blocks/pairs.cpp',
  'runtime/blocks/sums.cpp',
  'runtime/checks/aliasing.cpp',
  'runtime/checks/footprint.cpp',
  'runtime/checks/products.cpp',
  'runtime/checks/sorted_list.cpp',
  'runtime/checks/validate.cpp',
  'runtime/context.cpp',
  'runtime/delivery.cpp',
  'runtime/errors.cpp',
  'runtime/host_accumulators.cpp',
  'runtime/ranks/calls.cpp',
  'runtime/ranks/envelope.cpp',
  'runtime/ranks/host_ranks.cpp',
  'runtime/ranks/ranks.cpp',
  'runtime/ranks/signature.cpp',
  'runtime/ranks/windows.cpp',
  'runtime/run.cpp',
  'runtime/sites/phases.cpp',
  'runtime/sites/runs.cpp',
  'backends/cpu/accumulate.cpp',
  'backends/cpu/backend.cpp',
  'backends/cpu/batches.cpp',
  'backends/cpu/blas/blocks.cpp',
  'backends/cpu/blas/fast_kernels.cpp',
  'backends/cpu/blas/pairs.cpp',
  'backends/cpu/blas/reproducible_kernels.cpp',
  'backends/cpu/blas/stretches.cpp',
  'backends/cpu/scans.cpp',
  'backends/cpu/site_sums.cpp',
  'backends/cpu/sites.cpp',
  'backends/cpu/staging.cpp',
)
watchdog_source = files('runtime/ranks/watchdog.cpp')  # which the tests also compile
runtime_sources += watchdog_source
core_dependencies = [openmp, dependency('threads')]
core_cpp_args = []
# These are tested without CUDA too.
policy_sources = files('backends/cuda/blas/tiling.cpp', 'backends/cuda/dispatch/policy.cpp')
cuda_host_sources = policy_sources + files(
  'backends/cuda/backend.cpp',
  'backends/cuda/blas/gemm.cpp',
  'backends/cuda/blas/packing.cpp',
  'backends/cuda/blas/pairs.cpp',
  'backends/cuda/blas/products.cpp',
  'backends/cuda/blas/updates.cpp',
  'backends/cuda/dispatch/batches.cpp',
  'backends/cuda/dispatch/host_vectors.cpp',
  'backends/cuda/dispatch/operands.cpp',
  'backends/cuda/dispatch/passes.cpp',
  'backends/cuda/dispatch/scans.cpp',
  'backends/cuda/dispatch/sites.cpp',
  'backends/cuda/ranks/collective.cpp',
  'backends/cuda/ranks/monitor.cpp',
  'backends/cuda/ranks/stream_ranks.cpp',
  'backends/cuda/runtime/device.cpp',
  'backends/cuda/runtime/driver.cpp',
  'backends/cuda/runtime/host_results.cpp',
  'backends/cuda/runtime/queue.cpp',
  'backends/cuda/runtime/ranges.cpp',
  'backends/cuda/runtime/scratch.cpp',
  'backends/cuda/runtime/workspace.cpp',
)
if get_option('python_package')
  subdir('python')
  subdir_done()
endif

core_sources = runtime_sources
if has_cuda
  core_sources += cuda_host_sources + files(
    'backends/cuda/blas/kernels/product_choices.cu',
    'backends/cuda/blas/kernels/update_choices.cu',
    'backends/cuda/ranks/kernels.cu',
    'backends/cuda/runtime/host_table.cu',
  )
  core_dependencies += [cuda_runtime, dependency('dl')]
  # The header must compile, and not only exist: one in a system folder may be another toolkit's.
  if meson.get_compiler('cpp').check_header('cublasLt.h', dependencies: cuda_runtime)
    core_cpp_args += '-DMVR_HAS_CUBLAS'
  endif
else
  core_sources += files('backends/cuda/absent.cpp')
endif
mpi_sources = files('backends/mpi/communicator.cpp', 'backends/mpi/message_type.cpp', 'backends/mpi/status.cpp')
nccl_sources = files('backends/nccl/communicator.cpp', 'backends/nccl/entry_points.cpp')
exports = meson.current_source_dir() / 'exports.map'

public_headers = [
  'arguments.hpp', 'block_axpy.h', 'block_axpy.hpp', 'blocks.h', 'blocks.hpp', 'context.h', 'context.hpp',
  'elements.h', 'field.hpp', 'fixed_point.hpp', 'half.hpp', 'nvrtc_std.hpp', 'order.hpp', 'portability.hpp',
  'vectors.hpp',
]
public_headers += mpi.found() ? ['mpi.h', 'mpi.hpp'] : []
public_headers += nccl.found() ? ['nccl.h', 'nccl.hpp'] : []
foreach name : public_headers
  install_headers('mvreduce' / name, subdir: 'mvreduce')
endforeach
# Generated code includes these. They are no part of the interface, and change between releases.
install_subdir('mvreduce/detail', install_dir: get_option('includedir') / 'mvreduce')
