solver_steps = custom_target(
  input: 'solver_steps.py',
  output: ['mvr_solver_steps.h', 'mvr_solver_steps.hpp', 'mvr_solver_steps_functors.hpp', 'mvr_solver_steps.cpp']
  + (has_cuda ? ['mvr_solver_steps_cuda.cu'] : []),
  depfile: 'solver_steps.d',
  command: [mvreduce_gen, '@INPUT@', '-o', '@OUTDIR@', '--depfile', '@DEPFILE@'],
)

wilson_dependencies = [mvreduce_dep.partial_dependency(includes: true, sources: true), mpi, openmp, cuda_runtime]
wilson = static_library(
  'wilson',
  ['cpu_machine.cpp', 'gauge.cpp', 'milc.cpp', 'solvers.cpp', solver_steps],
  has_cuda ? ['cuda_machine.cu'] : [],
  mpi.found() ? 'mpi_ranks.cpp' : 'one_rank.cpp',
  dependencies: wilson_dependencies,
  # The Dirac operator is the demo's own, so the demo has to keep its products from being fused.
  cpp_args: functor_cpp_args + '-ffp-contract=off',
  cuda_args: '-fmad=false',
)
wilson_dep = declare_dependency(
  link_with: wilson,
  include_directories: '.',
  dependencies: wilson_dependencies,
)

# Your program would depend on mvreduce_dep and mvreduce_mpi_dep. The demo takes only the library's
# objects that it calls, which halves the time to its first run.
called = core_sources
foreach stem : ['cg', 'compare', 'copies', 'dot', 'norms', 'update_dots', 'updates']
  called += shipped_sources_of[stem]
endforeach
called_objects = [libmvreduce.get_shared_lib().extract_objects(called)]
called_objects += mpi.found() ? libmvreduce_mpi.get_shared_lib().extract_objects(mpi_sources) : []

demo = executable(
  'demo',
  'main.cpp',
  objects: called_objects,
  dependencies: [wilson_dep, core_dependencies],
  cpp_args: has_cuda ? ['-DWILSON_HAS_CUDA'] : [],
  link_language: 'cpp',
)
