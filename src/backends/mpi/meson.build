# Defines `mpi`, the dependency on the MPI whose mpicc is first on PATH, or is named by MPICC.
mpi = dependency('mpi', language: 'c', include_type: 'system', required: get_option('mpi'))
if mpi.found()
  # Meson has the linker search the system's folders first, where another MPI may have a libmpi too.
  # So the libraries that mpicc would link are named by their paths.
  wrapper_flags = run_command('sh', '-c', '${MPICC:-mpicc} -show', check: false).stdout().split()
  mpi_libraries = []
  foreach folder : wrapper_flags
    foreach name : folder.startswith('-L') ? wrapper_flags : []
      path = '@0@/lib@1@.so'.format(folder.substring(2), name.substring(2))
      mpi_libraries += name.startswith('-l') and import('fs').is_file(path) ? [path] : []
    endforeach
  endforeach
  mpi = declare_dependency(
    dependencies: mpi,
    link_args: mpi_libraries,
    compile_args: ['-DOMPI_SKIP_MPICXX', '-DMPICH_SKIP_MPICXX'],
  )
endif
