! Orthogonalises one vector against another with shipped functions, and calls a functor of its own.
program orthogonalise
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  use mvreduce
  use mvr_moments
  implicit none

  integer(c_int64_t), parameter :: n = 2, one = 1
  complex(c_double_complex) :: x(n), y(n), overlap(1)
  real(c_double) :: norm(1), centre(1)
  type(c_ptr) :: context

  x = [(0.6d0, 0d0), (0d0, 0.8d0)]
  y = [(7d0, 0d0), (0d0, 1d0)]

  call check(mvr_create_cpu(context))
  call check(mvr_dotc_z(context, n, x, one, n, y, one, n, one, overlap))
  call check(mvr_axpy_z(context, n, -overlap, one, x, one, n, y, one, n, one))
  call check(mvr_nrm2_z(context, n, y, one, n, one, norm))
  call check(mvr_centre_z(context, n, y, one, n, one, centre))
  print '(a, f3.1, a, f3.1, a, f4.2)', 'overlap ', real(overlap), ', norm ', norm, ', centre ', centre

  if (mvr_nrm2_z(context, -n, y, one, n, one, norm) /= MVR_SUCCESS) print '(a)', mvr_last_error()
  call mvr_destroy(context)

contains

  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status == MVR_SUCCESS) return
    write (error_unit, '(a)') mvr_last_error()
    error stop
  end subroutine

end program
