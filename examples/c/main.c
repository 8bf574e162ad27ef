/* A functor of our own beside a shipped one. With the argument "cuda" they run on the GPU. */
#include <mvreduce/mvreduce.h>

#include <stdio.h>
#include <string.h>

#include "mvr_energy.h"

int main(int argc, char **argv) {
  const int on_gpu = argc > 1 && strcmp(argv[1], "cuda") == 0;
  const double mass[] = {1, 2, 3}, speed[] = {4, 5, 6};
  double momentum = 0, energy = 0;
  mvr_context *context = NULL;
  const int failed =
      (on_gpu ? mvr_create_cuda(&context, NULL) : mvr_create_cpu(&context)) ||
      mvr_set_host_vectors(context, 1) || /* a solver would keep them on the device */
      mvr_dotc_d(context, 3, mass, 1, 3, speed, 1, 3, 1, &momentum) ||
      mvr_kinetic_energy_d(context, 3, mass, 1, 3, speed, 1, 3, 1, &energy);
  if (failed) {
    fputs(mvr_last_error(), stderr);
    fputc('\n', stderr);
  } else {
    printf("momentum %g, energy %g\n", momentum, energy);
  }
  mvr_destroy(context);
  return failed;
}
