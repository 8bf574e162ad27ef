sources = files(
  'arguments_test.cpp',
  'blocks_test.cpp',
  'c_interface.c',
  'cases_test.cpp',
  'cxx_interface_test.cpp',
  'fused_test.cpp',
  'lists_test.cpp',
  'reductions_test.cpp',
  'support.cpp',
)
if has_cuda
  sources += files('complex_types_test.cu', 'cuda_test.cpp')
endif

library_tests = executable(
  'library_tests',
  sources,
  dependencies: [mvreduce_dep, gtest, openmp, cuda_runtime],
  cpp_args: has_cuda ? ['-DTESTS_HAVE_CUDA'] : [],
  override_options: ['optimization=1'],
  link_language: 'cpp',
  build_by_default: false,
)
test('library', library_tests, protocol: 'gtest', timeout: 1200)
