src_include = include_directories('.')

core_sources = files(
  'mvreduce/core/block_axpy.cpp',
  'mvreduce/core/context.cpp',
  'mvreduce/core/errors.cpp',
  'mvreduce/core/validate.cpp',
  'mvreduce/cpu/backend.cpp',
  'mvreduce/cpu/blocks.cpp',
  'mvreduce/cpu/folds.cpp',
  'mvreduce/cpu/window.cpp',
)
core_dependencies = [openmp]
if has_cuda
  core_sources += files(
    'mvreduce/cuda/backend.cpp',
    'mvreduce/cuda/block_axpy.cu',
    'mvreduce/cuda/blocks.cpp',
    'mvreduce/cuda/device.cpp',
    'mvreduce/cuda/driver.cpp',
    'mvreduce/cuda/host_results.cpp',
    'mvreduce/cuda/host_table.cu',
    'mvreduce/cuda/inner_products.cu',
    'mvreduce/cuda/policy.cpp',
    'mvreduce/cuda/workspace.cpp',
  )
  core_dependencies += [cuda_runtime, dependency('dl')]
else
  core_sources += files('mvreduce/cuda/absent.cpp')
endif
