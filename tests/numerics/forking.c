/* Uses OpenMP, through the library or by itself, and then sums in a child and in a grandchild. */
#include <mvreduce/mvreduce.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { many = 3000000 };
static double ones[many];

static void print_sum(mvr_context *context, int64_t n) {
  double sum = 0;
  mvr_sum_d(context, n, ones, 1, n, 1, &sum);
  printf("%.0f ", sum);
  fflush(stdout);
}

int main(int argc, char **argv) {
  const int library_first = argc > 1 && strcmp(argv[1], "library") == 0;
  mvr_context *context = NULL;
#pragma omp parallel for if (!library_first)
  for (int i = 0; i < many; ++i) ones[i] = 1;
  if (library_first) {
    mvr_create_cpu(&context);
    print_sum(context, 100000);
  }
  for (int generation = 0; generation < 2; ++generation) {
    if (fork() > 0) {
      int status = 0;
      wait(&status);
      return status != 0;
    }
    alarm(60); /* so that a hang leaves no process behind */
    if (context == NULL) mvr_create_cpu(&context);
    print_sum(context, 100000);
    print_sum(context, many);
  }
  return 0;
}
