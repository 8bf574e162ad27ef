"""How far two vectors are apart."""

from mvreduce import In, Max, Sum, Value, abs2, functor, maximum, where
from mvreduce.language.blas import BLAS_VARIANTS


@functor(variants=BLAS_VARIANTS)
def distance2(x: In, y: In) -> Value:
    """The squared Euclidean distance."""
    return Sum(abs2(x - y))


@functor
def max_deviation(x: In, y: In) -> dict[str, Value]:
    """The largest absolute deviation of x from y, and the largest relative to y.

    Equal elements deviate by 0, zeros too. Any other x is infinitely far from a y of 0.
    """
    deviation = abs(x - y)
    relative = deviation / where(deviation == 0, 1, abs(y))
    return {"absolute": maximum(Max(deviation), 0), "relative": maximum(Max(relative), 0)}
