functor_files = ['meson_channels.py', 'mixed_steps.py', 'solver_steps.py']
functors = custom_target(
  'wilson functors',
  input: functor_files,
  output: run_command(mvreduce_gen, functor_files, '--list-outputs', check: true).stdout().splitlines(),
  depfile: 'functors.d',
  command: [mvreduce_gen, '@INPUT@', '-o', '@OUTDIR@', '--depfile', '@DEPFILE@'],
)
functor_headers = []
foreach output : functors.to_list()
  functor_headers += output.full_path().endswith('.hpp') ? [output] : []
endforeach

wilson_dependencies = [mvreduce_dep, mvreduce_mpi_dep, mvreduce_nccl_dep, openmp, cuda_runtime]
wilson = static_library(
  'wilson',
  ['cpu_machine.cpp', 'gauge.cpp', 'local_lattice.cpp', functors],
  ['formats/file.cpp', 'formats/ildg.cpp', 'formats/lime.cpp', 'formats/links.cpp', 'formats/milc.cpp'],
  ['formats/milc_legacy.cpp', 'formats/nersc.cpp', 'formats/read_gauge.cpp', 'formats/scidac.cpp'],
  ['measurements/mesons.cpp', 'measurements/pion.cpp'],
  ['solvers/bicgstab.cpp', 'solvers/cg.cpp', 'solvers/convergence.cpp'],
  ['solvers/gcr.cpp', 'solvers/jacobi.cpp', 'solvers/lanczos.cpp', 'solvers/mixed.cpp', 'solvers/multishift.cpp'],
  has_cuda ? ['cuda_machine.cu'] : [],
  nccl.found() ? ['nccl_ring.cpp'] : [],
  mpi.found() ? 'mpi_ranks.cpp' : 'one_rank.cpp',
  dependencies: wilson_dependencies,
  # The Dirac operator is the demo's own, so the demo has to keep its products from being fused.
  cpp_args: functor_cpp_args + '-ffp-contract=off',
  cuda_args: '-fmad=false',
)
wilson_dep = declare_dependency(
  link_with: wilson,
  sources: functor_headers,
  include_directories: '.',
  dependencies: wilson_dependencies,
)

demo = executable(
  'demo',
  'main.cpp',
  'options.cpp',
  dependencies: wilson_dep,
  cpp_args: [has_cuda ? ['-DWILSON_HAS_CUDA'] : [], nccl.found() ? ['-DWILSON_HAS_NCCL'] : []],
  link_language: 'cpp',
)
