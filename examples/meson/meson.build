project('weighted', 'cpp', meson_version: '>=1.5', default_options: ['buildtype=release', 'cpp_std=c++17'])

# An installed mvreduce, or else the one that subprojects/mvreduce.wrap names.
mvreduce = dependency('mvreduce')
cuda = mvreduce.get_variable('cuda') == 'true' and add_languages('cuda', native: false)

generate = [find_program(mvreduce.get_variable('generator')), cuda ? [] : ['--no-cuda']]
weights = custom_target(
  input: 'weights.py',
  output: run_command(generate, 'weights.py', '--list-outputs', check: true).stdout().splitlines(),
  depfile: 'weights.d',
  command: [generate, '@INPUT@', '-o', '@OUTDIR@', '--depfile', '@DEPFILE@'],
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
