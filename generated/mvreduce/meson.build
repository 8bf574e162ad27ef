# This folder exists so that the build's copy of it answers to #include <mvreduce/mvreduce.h>.
functors_folder = meson.project_source_root() / 'templates' / 'functors'
stems = run_command(
  python,
  '-c', 'import pathlib, sys; print(*sorted(p.stem for p in pathlib.Path(sys.argv[1]).glob("*.py")))',
  functors_folder,
  check: true,
).stdout().split()

functor_files = []
outputs = []
foreach stem : stems
  functor_files += files(functors_folder / f'@stem@.py')
  outputs += [f'mvr_@stem@.h', f'mvr_@stem@.hpp', f'mvr_@stem@_functors.hpp', f'mvr_@stem@.cpp']
  outputs += [f'mvr_@stem@_bench.cpp', f'test_mvr_@stem@.py']
  outputs += has_cuda ? [f'mvr_@stem@_cuda.cu'] : []
endforeach
outputs += ['mvreduce.h', 'mvreduce.hpp']

install_folders = []
foreach output : outputs
  is_interface = output.endswith('.h') or (output.endswith('.hpp') and not output.endswith('_functors.hpp'))
  install_folders += is_interface ? get_option('includedir') / 'mvreduce' : false
endforeach

shipped = custom_target(
  'shipped functors',
  input: functor_files,
  output: outputs,
  depfile: 'shipped.d',
  install: true,
  install_dir: install_folders,
  command: [
    mvreduce_gen,
    '@INPUT@',
    ['-o', '@OUTDIR@'],
    ['--depfile', '@DEPFILE@'],
    ['--umbrella', 'mvreduce'],
    ['--tests', '--bench'],
    '--functors=' + ','.join(get_option('functors')),
    '--variants=' + ','.join(get_option('variants')),
  ],
)

shipped_headers = []
shipped_sources = []
shipped_sources_of = {}  # by functor file
shipped_bench_rows = []
foreach i : range(outputs.length())
  if outputs[i].endswith('_bench.cpp')
    shipped_bench_rows += shipped[i]
  elif outputs[i].endswith('.cpp') or outputs[i].endswith('.cu')
    shipped_sources += shipped[i]
    stem = outputs[i].substring(4).replace('_cuda.cu', '').replace('.cpp', '')
    shipped_sources_of += {stem: shipped_sources_of.get(stem, []) + shipped_sources[-1]}
  elif not outputs[i].endswith('.py')
    shipped_headers += shipped[i]
  endif
endforeach
