"""Euclidean norms."""

from mvreduce import In, Norm, Sum, Value, abs2, functor


@functor
def norm2(x: In) -> Value:
    """The squared Euclidean norm."""
    return Sum(abs2(x))


@functor
def nrm2(x: In) -> Value:
    """The Euclidean norm, safe from overflow and underflow."""
    return Norm(x)
