/* The types in which the C interface takes the elements of vectors. */
#pragma once

/* Laid out as C's complex types, std::complex and cuComplex are. */
typedef struct mvr_c {
  float re, im;
} mvr_c;

typedef struct mvr_z {
  double re, im;
} mvr_z;

/* An IEEE half and a bfloat16, laid out as CUDA's __half and __nv_bfloat16 are. */
typedef struct mvr_h {
  unsigned short bits;
} mvr_h;

typedef struct mvr_bf {
  unsigned short bits;
} mvr_bf;

typedef struct mvr_ch {
  mvr_h re, im;
} mvr_ch;

typedef struct mvr_cbf {
  mvr_bf re, im;
} mvr_cbf;

/* The integers of complex fixed-point storage. */
typedef struct mvr_ci16 {
  short re, im;
} mvr_ci16;

typedef struct mvr_ci8 {
  signed char re, im;
} mvr_ci8;

/* Pointers to complex elements, and lists of them. In C they also take C's own complex types, such
 * as double complex *, without a cast. The header that declares a function with one marks itself as
 * a system header, so that -pedantic does not warn at each call. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#if defined(__GNUC__) && !defined(__cplusplus) && !defined(__STDC_NO_COMPLEX__)
#define MVR_TAKES_C_COMPLEX
#define MVR_EITHER(name, ...)                        \
  typedef union __attribute__((transparent_union)) { \
    __VA_ARGS__                                      \
  } name;
#define MVR_COMPLEX_POINTERS(NAME, Ours, Part)                                         \
  MVR_EITHER(NAME##_IN, const Ours *ours; const Part _Complex *own;)                   \
  MVR_EITHER(NAME##_OUT, Ours *ours; Part _Complex * own;)                             \
  MVR_EITHER(NAME##_OUT_LIST, Ours *const *ours; Part _Complex *const *own;)           \
  MVR_EITHER(NAME##_IN_LIST, const Ours *const *ours; const Part _Complex *const *own; \
             Ours *const *ours_to_write; Part _Complex *const *own_to_write;)
#else
#define MVR_COMPLEX_POINTERS(NAME, Ours, Part) \
  typedef const Ours *NAME##_IN;               \
  typedef Ours *NAME##_OUT;                    \
  typedef Ours *const *NAME##_OUT_LIST;        \
  typedef const Ours *const *NAME##_IN_LIST;
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

MVR_COMPLEX_POINTERS(MVR_C, mvr_c, float)
MVR_COMPLEX_POINTERS(MVR_Z, mvr_z, double)
#undef MVR_COMPLEX_POINTERS
#undef MVR_EITHER
