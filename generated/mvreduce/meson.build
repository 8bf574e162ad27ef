# This folder exists so that the build's copy of it answers to #include <mvreduce/mvreduce.h>.
generate_shipped = [
  mvreduce_gen,
  ['--shipped', '--umbrella', 'mvreduce', '--fortran', '--tests', '--bench'],
  '--functors=' + ','.join(selected_functors),
  '--variants=' + ','.join(selected_variants),
]
outputs = run_command(generate_shipped, '--list-outputs', check: true).stdout().splitlines()

install_folders = []
foreach output : outputs
  is_interface = output == 'mvreduce.f90' or output.endswith('.h')
  is_interface = is_interface or (output.endswith('.hpp') and not output.endswith('_functors.hpp'))
  install_folders += is_interface ? get_option('includedir') / 'mvreduce' : false
endforeach

shipped = custom_target(
  'shipped functors',
  output: outputs,
  depfile: 'shipped.d',
  install: true,
  install_dir: install_folders,
  command: [generate_shipped, '-o', '@OUTDIR@', '--depfile', '@DEPFILE@'],
)

shipped_headers = []
shipped_sources = []
shipped_bench_rows = []
foreach i : range(outputs.length())
  if outputs[i].endswith('_bench.cpp')
    shipped_bench_rows += shipped[i]
  elif outputs[i].endswith('.cpp') or outputs[i].endswith('.cu')
    shipped_sources += shipped[i]
  elif outputs[i].endswith('.h') or outputs[i].endswith('.hpp')
    shipped_headers += shipped[i]
  endif
endforeach
