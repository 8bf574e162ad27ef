src_include = include_directories('.')

core_sources = files(
  'mvreduce/core/block_axpy.cpp',
  'mvreduce/core/context.cpp',
  'mvreduce/core/errors.cpp',
  'mvreduce/core/ranks.cpp',
  'mvreduce/core/run.cpp',
  'mvreduce/core/totals.cpp',
  'mvreduce/core/validate.cpp',
  'mvreduce/cpu/backend.cpp',
  'mvreduce/cpu/blocks.cpp',
  'mvreduce/cpu/folds.cpp',
  'mvreduce/cpu/scans.cpp',
  'mvreduce/cpu/window.cpp',
)
core_dependencies = [openmp]
if has_cuda
  core_sources += files(
    'mvreduce/cuda/backend.cpp',
    'mvreduce/cuda/batches.cpp',
    'mvreduce/cuda/block_axpy.cu',
    'mvreduce/cuda/blocks.cpp',
    'mvreduce/cuda/device.cpp',
    'mvreduce/cuda/driver.cpp',
    'mvreduce/cuda/host_results.cpp',
    'mvreduce/cuda/host_table.cu',
    'mvreduce/cuda/host_vectors.cpp',
    'mvreduce/cuda/inner_products.cu',
    'mvreduce/cuda/policy.cpp',
    'mvreduce/cuda/ranges.cpp',
    'mvreduce/cuda/scans.cpp',
    'mvreduce/cuda/workspace.cpp',
  )
  core_dependencies += [cuda_runtime, dependency('dl')]
else
  core_sources += files('mvreduce/cuda/absent.cpp')
endif
mpi_sources = files('mvreduce/mpi/communicator.cpp')
exports = meson.current_source_dir() / 'exports.map'

# The interface, and what users' generated code includes.
installed_headers = {
  '': ['block_axpy.h', 'block_axpy.hpp', 'context.h', 'context.hpp', 'vectors.hpp']
  + (mpi.found() ? ['mpi.h', 'mpi.hpp'] : []),
  'core': [
    'arguments.hpp',
    'binned.hpp',
    'bins.hpp',
    'bits.hpp',
    'call.hpp',
    'complex.hpp',
    'contraction.hpp',
    'extremes.hpp',
    'math.hpp',
    'plain.hpp',
    'reducers.hpp',
  ],
  'cpu': ['folds.hpp', 'kernel.hpp', 'scan_kernel.hpp', 'sinks.hpp', 'task.hpp'],
  'cuda': [
    'block.cuh',
    'kernel.cuh',
    'launch.hpp',
    'look_back.cuh',
    'numbers.cuh',
    'packs.cuh',
    'pairs.cuh',
    'parcels.cuh',
    'place.cuh',
    'resolve.cuh',
    'retire.cuh',
    'scan_kernel.cuh',
    'scan_tile.cuh',
    'team.cuh',
    'tiles.cuh',
    'warp_bins.cuh',
  ],
}
foreach folder, names : installed_headers
  foreach name : names
    install_headers('mvreduce' / folder / name, subdir: 'mvreduce' / folder)
  endforeach
endforeach
