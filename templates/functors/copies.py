"""Fills, and copies within a precision and between precisions."""

from mvreduce import Double, In, Out, Scalar, functor


@functor
def fill(a: Scalar, x: Out) -> None:
    """Set every element of x to a."""
    x[:] = a


@functor
def copy(x: In, y: Out) -> None:
    """Copy x to y."""
    y[:] = x


@functor(variants="s c")
def copy_to_double(x: In, y: Double[Out]) -> None:
    """Copy a single-precision x to a double-precision y."""
    y[:] = x


@functor(variants="s c")
def copy_from_double(x: Double[In], y: Out) -> None:
    """Round a double-precision x to a single-precision y."""
    y[:] = x
