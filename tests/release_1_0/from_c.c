/* Frozen: see README.md. */
#include <mvreduce/mvreduce.h>

#include <stdio.h>

#include "mvr_steps.h"

void from_c(void) {
  mvr_context *context = NULL;
  const double a = 1;
  double x[3], norm = 0;
  const double *const list[] = {x};
  mvr_create_cpu(&context);
  mvr_fill_d(context, 3, &a, 0, x, 1, 3, 1);
  mvr_norm2_d_list(context, 3, list, 1, 1, &norm);
  printf("C: %g, %d\n", norm, (int)mvr_nrm2_d(context, -1, x, 1, 0, 1, &norm));
  printf("%s\n", mvr_last_error());
  mvr_destroy(context);
}
