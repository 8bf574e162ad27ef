# Runs the generator on templates/functors/, and compiles what it writes into libmvreduce.
# expansion/ is a sample of that output, kept to be read. Nothing compiles it.
subdir('mvreduce')

libmvreduce = shared_library(
  'mvreduce',
  core_sources,
  shipped_sources,
  shipped_headers,
  include_directories: src_include,
  dependencies: core_dependencies,
  cpp_args: functor_cpp_args,
  cuda_args: functor_cuda_args,
  gnu_symbol_visibility: 'inlineshidden',
  link_language: 'cpp',
)

mvreduce_dep = declare_dependency(
  link_with: libmvreduce,
  sources: shipped_headers,
  include_directories: [src_include, include_directories('.')],
)
