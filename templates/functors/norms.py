"""Norms."""

from mvreduce import In, Max, Norm, Sum, Value, abs2, functor, imag, maximum, real


@functor
def norm2(x: In) -> Value:
    """The squared Euclidean norm."""
    return Sum(abs2(x))


@functor
def nrm2(x: In) -> Value:
    """The Euclidean norm, safe from overflow and underflow."""
    return Norm(x)


@functor
def norm1(x: In) -> Value:
    """The sum of the moduli."""
    return Sum(abs(x))


@functor
def norm_inf(x: In) -> Value:
    """The largest modulus."""
    return maximum(Max(abs(x)), 0)


@functor
def asum(x: In) -> Value:
    """The sum of the absolute real and imaginary parts, as in BLAS."""
    return Sum(abs(real(x)) + abs(imag(x)))
