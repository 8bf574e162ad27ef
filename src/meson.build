src_include = include_directories('.')

core_sources = files(
  'mvreduce/core/context.cpp',
  'mvreduce/core/errors.cpp',
  'mvreduce/core/validate.cpp',
  'mvreduce/cpu/backend.cpp',
  'mvreduce/cpu/folds.cpp',
  'mvreduce/cpu/window.cpp',
)
core_dependencies = [openmp]
if has_cuda
  core_sources += files(
    'mvreduce/cuda/backend.cpp',
    'mvreduce/cuda/device.cpp',
    'mvreduce/cuda/driver.cpp',
    'mvreduce/cuda/host_results.cpp',
    'mvreduce/cuda/host_table.cu',
    'mvreduce/cuda/policy.cpp',
  )
  core_dependencies += [cuda_runtime, dependency('dl')]
else
  core_sources += files('mvreduce/cuda/absent.cpp')
endif
