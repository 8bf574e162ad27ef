solver_steps = custom_target(
  input: 'solver_steps.py',
  output: run_command(mvreduce_gen, 'solver_steps.py', '--list-outputs', check: true).stdout().splitlines(),
  depfile: 'solver_steps.d',
  command: [mvreduce_gen, '@INPUT@', '-o', '@OUTDIR@', '--depfile', '@DEPFILE@'],
)

wilson_dependencies = [mvreduce_dep, mvreduce_mpi_dep, openmp, cuda_runtime]
wilson = static_library(
  'wilson',
  ['cpu_machine.cpp', 'gauge.cpp', 'local_lattice.cpp', solver_steps],
  ['formats/file.cpp', 'formats/ildg.cpp', 'formats/lime.cpp', 'formats/links.cpp', 'formats/milc.cpp', 'formats/milc_legacy.cpp', 'formats/nersc.cpp', 'formats/read_gauge.cpp', 'formats/scidac.cpp'],
  ['solvers/bicgstab.cpp', 'solvers/cg.cpp', 'solvers/convergence.cpp'],
  ['solvers/gcr.cpp', 'solvers/mixed.cpp', 'solvers/multishift.cpp'],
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

demo = executable(
  'demo',
  'main.cpp',
  dependencies: wilson_dep,
  cpp_args: has_cuda ? ['-DWILSON_HAS_CUDA'] : [],
  link_language: 'cpp',
)
