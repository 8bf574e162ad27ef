"""Euclidean norms."""

from mvreduce import In, Norm, Sum, Value, abs2, functor
from mvreduce.language.blas import BLAS_VARIANTS


@functor(variants=BLAS_VARIANTS)
def norm2(x: In) -> Value:
    """The squared Euclidean norm."""
    return Sum(abs2(x))


@functor(variants=BLAS_VARIANTS)
def nrm2(x: In) -> Value:
    """The Euclidean norm, safe from overflow and underflow."""
    return Norm(x)
