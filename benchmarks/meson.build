sources = files('cpu_machine.cpp', 'job.cpp', 'main.cpp', 'options.cpp', 'report.cpp')
dependencies = [mvreduce_dep, openmp]
defines = []

openblas = dependency('openblas', required: false)
if openblas.found()
  sources += files('openblas_peers.cpp')
  dependencies += openblas
  defines += '-DBENCH_HAS_OPENBLAS'
endif

if has_cuda
  cublas = dependency('cuda', modules: ['cublas'], static: false, required: false)
  if cublas.found()
    sources += files(
      'blocks.cpp',
      'cub_peers.cu',
      'cub_scan_peers.cu',
      'cub_statistics_peers.cu',
      'cublas_peers.cpp',
      'cuda_machine.cu',
      'host_arrays.cpp',
      'solve.cu',
    )
    dependencies += [cublas, wilson_dep, mvreduce_mpi_dep]
    defines += '-DBENCH_HAS_CUDA'
  endif
endif

executable(
  'bench',
  sources,
  shipped_bench_rows,
  dependencies: dependencies,
  cpp_args: defines,
  link_language: 'cpp',
  build_by_default: false,
)
