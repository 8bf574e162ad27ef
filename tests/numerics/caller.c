/* Sets and inspects the floating-point environment of a caller, for every_function.py. */
#define _GNU_SOURCE
#include <fenv.h>
#include <float.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

/* Traps as in a solver's debug build, rounding upward, and subnormals flushed as after -Ofast. */
void set_unusual_modes(void) {
  feenableexcept(FE_OVERFLOW | FE_INVALID | FE_DIVBYZERO);
  fesetround(FE_UPWARD);
#ifdef __x86_64__
  _mm_setcsr(_mm_getcsr() | 0x8040);
#else
  __builtin_aarch64_set_fpcr(__builtin_aarch64_get_fpcr() | 1 << 24);
#endif
}

void set_default_modes(void) { fesetenv(FE_DFL_ENV); }

/* The caller has a flag of its own, which a call is to leave raised. */
void raise_own_flag(void) {
  volatile double tiny = DBL_MIN;
  tiny = tiny * tiny;
}

int has_only_own_flag(void) { return fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT) == FE_UNDERFLOW; }

int has_unusual_modes(void) {
  volatile double one = 1, tiny = DBL_MIN;
  return one + tiny > one && tiny / 2 == 0;
}

int threads_with_unusual_modes(void) {
  int threads = 0;
#pragma omp parallel reduction(+ : threads)
  threads += has_unusual_modes();
  return threads;
}

#ifdef ACROSS_RANKS
#include <mvreduce/mpi.h>

int join_ranks(mvr_context *context) {
  MPI_Init(0, 0);
  return mvr_mpi_set_communicator(context, MPI_COMM_WORLD);
}

void leave_ranks(void) { MPI_Finalize(); }
#endif
