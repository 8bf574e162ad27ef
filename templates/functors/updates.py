"""Updates that reduce nothing."""

from mvreduce import In, InOut, Scalar, functor


@functor
def scale(a: Scalar, x: InOut) -> None:
    """Scale x."""
    x *= a


@functor
def axpy(a: Scalar, x: In, y: InOut) -> None:
    """Add a multiple of x to y."""
    y += a * x


@functor
def xpay(x: In, a: Scalar, y: InOut) -> None:
    """Scale y and add x."""
    y[:] = x + a * y


@functor
def axpby(a: Scalar, x: In, b: Scalar, y: InOut) -> None:
    """Replace y by a combination of x and y."""
    y[:] = a * x + b * y
