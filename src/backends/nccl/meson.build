# Defines `nccl`, the dependency on the NCCL that pkg-config knows, or that lies under NCCL_HOME, in
# the CUDA toolkit or in the system's folders. `nccl_home` is the first of those two that has it.
nccl = dependency('', required: false)
nccl_home = ''
wants_nccl = get_option('nccl').require(has_cuda, error_message: 'NCCL needs the CUDA back end')
if wants_nccl.allowed()
  cpp = meson.get_compiler('cpp')
  nccl = dependency('nccl', method: 'pkg-config', include_type: 'system', required: false)
  nccl_has_pkg_config = nccl.found()
  homes = [run_command('sh', '-c', 'echo "$NCCL_HOME"', check: true).stdout().strip(), cuda_home]
  foreach home : nccl.found() ? [] : homes
    if nccl_home == '' and home != '' and import('fs').is_file(home / 'include' / 'nccl.h')
      nccl_home = home
    endif
  endforeach
  if not nccl.found()
    nccl_args = nccl_home != '' ? ['-isystem' + nccl_home / 'include'] : []
    nccl_folders = nccl_home != '' ? [nccl_home / 'lib64', nccl_home / 'lib'] : []
    library = cpp.find_library('nccl', dirs: nccl_folders, required: wants_nccl)
    if library.found() and cpp.has_header_symbol('nccl.h', 'ncclInProgress', args: nccl_args, dependencies: cuda_runtime, required: wants_nccl)
      nccl = declare_dependency(dependencies: library, compile_args: nccl_args)
    endif
  endif
  if nccl.found()  # <nccl.h> includes CUDA's headers
    nccl = declare_dependency(dependencies: [nccl, cuda_runtime[0].partial_dependency(compile_args: true, includes: true)])
  endif
endif
