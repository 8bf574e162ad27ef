/* Contexts, errors and element types of the C interface. Include <mvreduce/mvreduce.h>. */
#pragma once

#include <stdint.h>

#define MVR_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* Laid out as C's complex types, std::complex and cuComplex are. */
typedef struct mvr_c {
  float re, im;
} mvr_c;

typedef struct mvr_z {
  double re, im;
} mvr_z;

typedef enum mvr_status {
  MVR_SUCCESS = 0,
  MVR_INVALID_ARGUMENT = 1, /* nothing has been written */
  MVR_UNAVAILABLE = 2,      /* no GPU, no driver, or no code for them in this build */
  MVR_OUT_OF_MEMORY = 3,
  MVR_RUNTIME_ERROR = 4
} mvr_status;

/* A back end and its scratch memory. One thread at a time may use a context. */
typedef struct mvr_context mvr_context;

/* Calls run on the calling thread's OpenMP team, and have ended when they return. */
MVR_API mvr_status mvr_create_cpu(mvr_context **context);

/* Calls run on `stream`, a cudaStream_t of the current device. Null is the default stream. */
MVR_API mvr_status mvr_create_cuda(mvr_context **context, void *stream);

/* Waits for all the work on the context's stream. */
MVR_API mvr_status mvr_synchronize(mvr_context *context);

/* Waits for the context's calls, and frees it. Null is allowed. */
MVR_API void mvr_destroy(mvr_context *context);

/* Why this thread's last failed call failed. Valid until its next failure. */
MVR_API const char *mvr_last_error(void);

#ifdef __cplusplus
}
#endif
