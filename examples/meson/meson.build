project('weighted', 'cpp', meson_version: '>=1.5', default_options: ['buildtype=release', 'cpp_std=c++17'])

# An installed mvreduce, or else the one that subprojects/mvreduce.wrap names.
mvreduce = dependency('mvreduce')
cuda = mvreduce.get_variable('cuda') == 'true' and add_languages('cuda', native: false)

weights = custom_target(
  input: 'weights.py',
  output: ['mvr_weights.h', 'mvr_weights.hpp', 'mvr_weights_functors.hpp', 'mvr_weights.cpp']
  + (cuda ? ['mvr_weights_cuda.cu'] : []),
  depfile: 'weights.d',
  command: [
    find_program(mvreduce.get_variable('generator')),
    ['@INPUT@', '-o', '@OUTDIR@', '--depfile', '@DEPFILE@'],
    cuda ? [] : ['--no-cuda'],
  ],
)

executable(
  'weighted',
  'main.cpp',
  weights,
  dependencies: [mvreduce, cuda ? dependency('cuda') : []],
  cpp_args: mvreduce.get_variable('functor_cpp_args').split(),
  cuda_args: '-arch=native',
  link_language: 'cpp',
)
