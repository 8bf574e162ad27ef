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
