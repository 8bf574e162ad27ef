extra_functors = custom_target(
  input: 'extra_functors.py',
  output: run_command(mvreduce_gen, 'extra_functors.py', '--list-outputs', check: true).stdout().splitlines(),
  depfile: 'extra_functors.d',
  command: [mvreduce_gen, '@INPUT@', '-o', '@OUTDIR@', '--depfile', '@DEPFILE@'],
)

test_options = {
  'dependencies': [mvreduce_dep, mvreduce_mpi_dep, gtest, openmp, cuda_runtime, dependency('dl')],
  'cpp_args': has_cuda ? ['-DTESTS_HAVE_CUDA'] : [],
  'override_options': ['optimization=1'],
  'link_language': 'cpp',
  'build_by_default': false,
}
support = static_library('support', 'support.cpp', extra_functors, kwargs: test_options)

sources = files(
  'aliasing_test.cpp',
  'arguments_test.cpp',
  'block_algebra_test.cpp',
  'blocks_test.cpp',
  'c_interface.c',
  'cases_test.cpp',
  'cxx_interface_test.cpp',
  'early_start_test.cpp',
  'fused_test.cpp',
  'lists_test.cpp',
  'passes_test.cpp',
  'policy_test.cpp',
  'reductions_test.cpp',
  'reproducible_test.cpp',
  'rounds_test.cpp',
  'scans_test.cpp',
  'short_calls_test.cpp',
  'sites_test.cpp',
  'soak_test.cpp',
  'statistics_test.cpp',
  'tiling_test.cpp',
  'views_test.cpp',
)
sources += policy_sources + watchdog_source
if has_cuda
  sources += files('complex_types_test.cu', 'cuda_test.cpp', 'field_test.cu', 'fused_passes_test.cu', 'graphs_test.cpp', 'guest_test.cu', 'host_vectors_test.cpp', 'many_ranks_test.cpp', 'retirement_test.cpp', 'streams_test.cpp')
endif

suite_options = {'link_with': support, 'cpp_pch': 'pch/common.hpp'}
test_programs = [executable('library_tests', sources, extra_functors[1], kwargs: test_options + suite_options)]
test('library', test_programs[0], protocol: 'gtest', timeout: 1200)
test_options += {
  'dependencies': [test_options['dependencies'], mvreduce_nccl_dep],
  'cpp_args': [test_options['cpp_args'], nccl.found() ? ['-DTESTS_HAVE_NCCL'] : []],
}
if mpi.found()
  sources = files('ranks/disagreements_test.cpp', 'ranks/fixture.cpp', 'ranks/mpi_test.cpp', 'ranks/reductions_test.cpp', 'ranks/scans_test.cpp', 'ranks/windows_test.cpp')
  sources += nccl.found() ? files('ranks/nccl_test.cpp') : []
  test_programs += executable('ranks_tests', sources, extra_functors[1], kwargs: test_options + suite_options)
endif
if nccl.found()
  test_programs += executable('dying_rank', 'ranks/dying_rank.cpp', kwargs: test_options)
endif
test_programs += executable('solve_scaled_sources', 'solve_scaled_sources.cpp', kwargs: test_options + {'dependencies': wilson_dep})
alias_target('test-programs', test_programs)
