/* Contexts and errors of the C interface. Include <mvreduce/mvreduce.h>. */
#pragma once

#include <mvreduce/elements.h>
#include <stdint.h>

#ifdef MVR_TAKES_C_COMPLEX
#pragma GCC system_header
#endif

/* Of these headers: 10000 * major + 100 * minor + patch. */
#define MVR_VERSION 10200

#define MVR_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum mvr_status {
  MVR_SUCCESS = 0,
  MVR_INVALID_ARGUMENT = 1, /* nothing has been written */
  MVR_UNAVAILABLE = 2,      /* no GPU, no driver, or no code for them in this build */
  MVR_OUT_OF_MEMORY = 3,
  MVR_RUNTIME_ERROR = 4
} mvr_status;

/* The flags of a scan. */
enum {
  MVR_SCAN_EXCLUSIVE = 1, /* y_i leaves out x_i */
  MVR_SCAN_BACKWARD = 2   /* from the last element to the first */
};

/* The MVR_VERSION of the library that is running. */
MVR_API int mvr_version(void);

/* A back end and its scratch memory. One thread at a time may use a context. */
typedef struct mvr_context mvr_context;

/* Calls run on the calling thread's OpenMP team, and have ended when they return. */
MVR_API mvr_status mvr_create_cpu(mvr_context **context);

/* Calls run on `stream`, a cudaStream_t of the current device. Null is the default stream. */
MVR_API mvr_status mvr_create_cuda(mvr_context **context, void *stream);

/* Later calls run on `stream`, of the same device, once the earlier ones have ended. The old stream
 * may have been destroyed. */
MVR_API mvr_status mvr_set_stream(mvr_context *context, void *stream);

/* If on, every sum depends only on the set of its terms, on any processor and number of ranks. */
MVR_API mvr_status mvr_set_reproducible(mvr_context *context, int on);

/* If allowed, a CUDA context takes vectors in host memory for functors that write none. */
MVR_API mvr_status mvr_set_host_vectors(mvr_context *context, int allowed);

/* The next reduction starts its collective and returns, and mvr_wait writes its results. Several
 * may be under way. Without a communicator these do nothing. */
MVR_API mvr_status mvr_start(mvr_context *context);
MVR_API mvr_status mvr_wait(mvr_context *context);

/* A strided set of runs of sites in each field of a call. Members that are 0 mean the simplest. */
typedef struct mvr_runs {
  int64_t length;             /* the sites in a run */
  int64_t first;              /* the first site of the first run */
  int64_t slices, slice_step; /* each field makes this many vectors, so many sites apart */
  int64_t joined; /* this many consecutive fields are taken as one, such as 2 parities */
  int64_t repeats[3], steps[3]; /* a slice is the run, repeated along up to three axes */
} mvr_runs;

/* The next call, which must be of a functor of sites, works on these runs. Its count is still that
 * of the fields, and it has count / joined * slices coefficients and results. */
MVR_API mvr_status mvr_over_runs(mvr_context *context, const mvr_runs *runs);

/* The axes of each field of a call, from the slowest, as NumPy describes an array. */
typedef struct mvr_view {
  int64_t batch_axes, vector_axes; /* the first number the vectors, and the others make up one */
  const int64_t *shape;            /* the length of each of those */
  /* For each vector parameter in turn, its stride in bytes along each of those axes, and then along
   * each axis of its site. */
  const int64_t *strides;
} mvr_view;

/* The next call works on this view, whose arrays must last until then. Its pointers are those of
 * the elements whose indices are all 0, its n is the length of a vector, and it uses no inc. Each
 * of its `count` fields makes a batch of the view's shape. */
MVR_API mvr_status mvr_over_view(mvr_context *context, const mvr_view *view);

/* The next call cuts each of its vectors into segments, and has coefficients and results for each.
 * Segment i is from offsets[i] up to offsets[i + 1], and those may be in host or device memory. A
 * _list function instead takes a pointer for each segment, and needs the offsets on the host. */
MVR_API mvr_status mvr_over_segments(mvr_context *context, const int64_t *offsets,
                                     int64_t segments);

/* The next call's batch is this rank's window of a global batch of `total` vectors, and starts at
 * vector `first`. Its coefficients and results are those of the global batch. With runs, the window
 * counts the slices of each field. All ranks set one, with the same total. */
MVR_API mvr_status mvr_in_window(mvr_context *context, int64_t first, int64_t total);

/* A time slice, or the part of one that a rank holds, with x running fastest. */
typedef struct mvr_slice {
  int64_t extents[3];          /* of the whole lattice */
  int64_t origin[3], local[3]; /* of the part; zeros for the whole */
  int even_odd;                /* the even sites come first, and then the odd ones */
} mvr_slice;

/* Writes exp(-2 pi i (px x / nx + py y / ny + pz z / nz)) for each site, for each of `count`
 * momenta of three integers. With even_odd it writes two such sets: for even times, and then for
 * odd ones. */
MVR_API mvr_status mvr_momentum_phases(mvr_context *context, const mvr_slice *slice,
                                       const int64_t *momenta, int64_t count, MVR_Z_OUT phases);

/* A hypercubic lattice, or a rank's part of one. Its sites are numbered with axis 0 running
 * fastest. Members that are 0 mean the simplest. */
typedef struct mvr_lattice {
  int64_t extents[4];
  int64_t halo[4]; /* so many layers beyond each face, whose sites follow the lattice's own */
  int open[4];     /* there is no site beyond the faces, where otherwise the axis is periodic */
  int parity;      /* 0 for all the sites, or one of these */
} mvr_lattice;

/* The table is for the sites of this parity alone, and each parity numbers its sites by itself. */
enum { MVR_EVEN = 1, MVR_ODD = 2 };

/* Writes a table for a Site[Index, count]: for each site, the site that each of `count` hops of
 * four integers leads to, or -1. The hops are in host memory, and the table in either. */
MVR_API mvr_status mvr_neighbours(mvr_context *context, const mvr_lattice *lattice,
                                  const int64_t *hops, int64_t count, int32_t *table);

/* Does mvr_wait, and then waits for all the work on the context's stream. */
MVR_API mvr_status mvr_synchronize(mvr_context *context);

/* Waits for the context's calls, and frees it. Null is allowed. */
MVR_API void mvr_destroy(mvr_context *context);

/* Why this thread's last failed call failed. Valid until its next failure. */
MVR_API const char *mvr_last_error(void);

#ifdef __cplusplus
}
#endif
