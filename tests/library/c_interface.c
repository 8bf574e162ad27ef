#include <complex.h>
#include <mvreduce/mvreduce.h>

int dotc_from_c(double *re, double *im) {
  const mvr_z x[] = {{1, 2}, {3, 4}};
  const double complex y[] = {5 + 6 * I, 7 + 8 * I};
  mvr_z dot = {0, 0};
  mvr_context *context = 0;
  mvr_status status = mvr_create_cpu(&context);
  if (status == MVR_SUCCESS)
    status = mvr_dotc_z(context, 2, x, 1, 0, (const mvr_z *)y, 1, 0, 1, &dot);
  mvr_destroy(context);
  *re = dot.re;
  *im = dot.im;
  return (int)status;
}
