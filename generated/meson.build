# Runs the generator on templates/functors/, and compiles what it writes into libmvreduce.
# expansion/ is a sample of that output, kept to be read. Nothing compiles it.
subdir('mvreduce')

library_options = {
  'include_directories': src_include,
  'gnu_symbol_visibility': 'inlineshidden',
  'link_args': '-Wl,--version-script=' + exports,
  'link_depends': exports,
  'link_language': 'cpp',
  'version': meson.project_version(),
  'install': true,
}

libmvreduce = both_libraries(
  'mvreduce',
  core_sources,
  shipped_sources,
  shipped_headers,
  dependencies: core_dependencies,
  cpp_args: [functor_cpp_args, core_cpp_args],
  kwargs: library_options,
)

# What a user's build needs to know, to generate functors of its own.
functor_variables = {'cuda': has_cuda.to_string(), 'functor_cpp_args': ' '.join(functor_cpp_args)}
mvreduce_dep = declare_dependency(
  link_with: libmvreduce.get_shared_lib(),
  sources: shipped_headers,
  include_directories: [src_include, include_directories('.')],
  variables: functor_variables + {'generator': meson.project_source_root() / 'generator' / 'mvreduce-gen'},
)
meson.override_dependency('mvreduce', mvreduce_dep)
meson.override_find_program('mvreduce-gen', files('../generator/mvreduce-gen')[0])

mvreduce_mpi_dep = dependency('', required: false)
if mpi.found()
  libmvreduce_mpi = both_libraries(
    'mvreduce-mpi',
    mpi_sources,
    dependencies: [mvreduce_dep, mpi],
    install_rpath: '$ORIGIN',
    kwargs: library_options,
  )
  mvreduce_mpi_dep = declare_dependency(
    link_with: libmvreduce_mpi.get_shared_lib(),
    dependencies: [mvreduce_dep, mpi],
  )
  meson.override_dependency('mvreduce-mpi', mvreduce_mpi_dep)
endif

mvreduce_nccl_dep = dependency('', required: false)
if nccl.found()
  libmvreduce_nccl = both_libraries(
    'mvreduce-nccl',
    nccl_sources,
    dependencies: [mvreduce_dep, nccl],
    install_rpath: '$ORIGIN',
    kwargs: library_options,
  )
  mvreduce_nccl_dep = declare_dependency(
    link_with: libmvreduce_nccl.get_shared_lib(),
    dependencies: [mvreduce_dep, nccl],
  )
  meson.override_dependency('mvreduce-nccl', mvreduce_nccl_dep)
endif
