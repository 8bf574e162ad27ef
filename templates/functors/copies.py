"""Fills, and copies within a precision and between precisions."""

from mvreduce import Double, In, Out, Scalar, functor
from mvreduce.language.blas import BLAS_VARIANTS

NARROW = "s c h bf ch qc qh"


@functor(variants=BLAS_VARIANTS)
def fill(a: Scalar, x: Out) -> None:
    """Set every element of x to a."""
    x[:] = a


@functor(variants=BLAS_VARIANTS)
def copy(x: In, y: Out) -> None:
    """Copy x to y."""
    y[:] = x


@functor(variants=NARROW)
def copy_to_double(x: In, y: Double[Out]) -> None:
    """Copy x to a double-precision y, which is qz if x is in QUDA's order."""
    y[:] = x


@functor(variants=NARROW)
def copy_from_double(x: Double[In], y: Out) -> None:
    """Round a double-precision x, which is qz if y is in QUDA's order, to y."""
    y[:] = x
