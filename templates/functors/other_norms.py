"""Norms that are not Euclidean."""

from mvreduce import In, Max, Sum, Value, functor, imag, maximum, real
from mvreduce.language.blas import BLAS_VARIANTS


@functor(variants=BLAS_VARIANTS)
def norm1(x: In) -> Value:
    """The sum of the moduli."""
    return Sum(abs(x))


@functor(variants=BLAS_VARIANTS)
def norm_inf(x: In) -> Value:
    """The largest modulus."""
    return maximum(Max(abs(x)), 0)


@functor(variants=BLAS_VARIANTS)
def asum(x: In) -> Value:
    """The sum of the absolute real and imaginary parts, as in BLAS."""
    return Sum(abs(real(x)) + abs(imag(x)))
