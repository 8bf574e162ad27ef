project(
  'mvreduce',
  ['c', 'cpp'],
  version: '1.2.0',
  # Earlier versions leave CUDA objects stale when a header changes.
  meson_version: '>=1.5',
  default_options: [
    'buildtype=release',
    'b_ndebug=if-release',
    'c_std=c11',
    'cpp_std=c++17',
    'cuda_std=c++17',
    'warning_level=2',
    'pkgconfig.relocatable=true',
  ],
)

openmp = dependency('openmp', language: 'cpp')

# These let GCC vectorise loops with square roots and selections. They change no result.
functor_cpp_args = meson.get_compiler('cpp').get_supported_arguments('-fno-math-errno', '-fno-trapping-math')

if get_option('python_package')
  python = import('python').find_installation(pure: false)
  subdir('src')
  subdir_done()
endif

python = import('python').find_installation(get_option('python'), modules: ['jinja2'])
subdir('src/backends/mpi')

has_cuda = add_languages('cuda', native: false, required: get_option('cuda'))
cuda_runtime = []
architectures = []
if has_cuda
  cuda_runtime = [dependency('cuda')]
  nvcc = find_program(meson.get_compiler('cuda').cmd_array()[-1]).full_path()
  nvcc = run_command('realpath', nvcc, check: true).stdout().strip()
  cuda_home = import('fs').parent(import('fs').parent(nvcc))
  architectures = get_option('gpu_architectures')
  smi = find_program('nvidia-smi', required: false)
  if architectures.length() == 0 and smi.found()
    cards = run_command(smi, '--query-gpu=compute_cap', '--format=csv,noheader', check: false)
    foreach card : cards.returncode() == 0 ? cards.stdout().replace('.', '').split() : []
      architectures += card in architectures ? [] : [card]
    endforeach
  endif
  architectures = architectures.length() > 0 ? architectures : ['90']
  foreach sm : architectures
    add_project_arguments(f'-gencode=arch=compute_@sm@,code=[sm_@sm@,compute_@sm@]', language: 'cuda')
  endforeach
  add_project_arguments('-Xfatbin=-compress-all', language: 'cuda')
  back_ends = 'CPU and CUDA (sm_@0@)'.format(', sm_'.join(architectures))
  back_ends += get_option('gpu_sample') ? ', with a sample of the kernels' : ''
else
  back_ends = 'CPU only: nvcc was not found, or -Dcuda=disabled'
endif
subdir('src/backends/nccl')
summary({'back ends': back_ends, 'MPI': mpi.found(), 'NCCL': nccl.found()}, bool_yn: true)

# The generator is a compiler, and this is its command line. The target adds FILE... -o DIR.
mvreduce_gen = [python, files('generator/mvreduce-gen'), has_cuda ? [] : ['--no-cuda'], nccl.found() ? [] : ['--no-nccl']]

selected_functors = get_option('functors')
selected_variants = get_option('variants')
if get_option('demo_only')
  selected_functors = [
    'axpy', 'bicgstab_update', 'copy', 'distance2', 'dotc',
    'multishift_coefficients', 'multishift_update', 'norm2', 'scale', 'shifted_cg_step', 'xpay',
  ]
  selected_variants = ['z']
endif
is_whole = selected_functors.length() == 0 and selected_variants.length() == 0

subdir('src')
subdir('generated')
subdir('packaging')

# These programs call shipped functors, so a library with only some of them is built without them.
if not meson.is_subproject()
  # For the functors of the examples and benchmarks, which add nothing to a sample of the GPU's kernels.
  programs_gen = [mvreduce_gen, get_option('gpu_sample') ? ['--no-cuda'] : []]
  if is_whole or get_option('demo_only')
    subdir('examples')
  endif
  if is_whole or get_option('bench_functor_files').length() > 0
    subdir('benchmarks')
  endif
  if is_whole
    subdir('tests')
  endif
endif
