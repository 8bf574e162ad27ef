"""Updates with the squared norm of the new vector."""

from mvreduce import In, InOut, Out, Scalar, Sum, Value, abs2, functor
from mvreduce.language.blas import STEP_VARIANTS, multiple, plus_multiple


@functor(variants=STEP_VARIANTS)
def combine_norm2(a: Scalar, x: In, b: Scalar, y: In, z: Out) -> Value:
    """Write a combination of x and y to z, such as a first residual."""
    z[:] = plus_multiple(multiple(a, x), b, y)
    return Sum(abs2(z))


@functor(variants=STEP_VARIANTS)
def axpby_norm2(a: Scalar, x: In, b: Scalar, y: InOut) -> Value:
    """Replace y by a combination of x and y."""
    y[:] = plus_multiple(multiple(a, x), b, y)
    return Sum(abs2(y))


@functor(variants=STEP_VARIANTS)
def scale_combine_norm2(a: Scalar, x: InOut, b: Scalar, y: In, z: Out) -> Value:
    """Scale x, then write y plus a multiple of the new x to z, as GCR does with its residual."""
    x[:] = multiple(a, x)
    z[:] = plus_multiple(y, b, x)
    return Sum(abs2(z))
