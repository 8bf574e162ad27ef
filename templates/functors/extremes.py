"""Extremes, and where they are."""

from mvreduce import ArgMax, ArgMin, In, Max, Min, Value, functor
from mvreduce.language.blas import size_key

ORDERED = "s d i32 u32 i64"


@functor(name="min", variants=ORDERED)
def least(x: In) -> Value:
    """The smallest element, or NaN if there is one."""
    return Min(x)


@functor(name="max", variants=ORDERED)
def greatest(x: In) -> Value:
    """The largest element, or NaN if there is one."""
    return Max(x)


@functor(variants=ORDERED)
def bounds(x: In) -> dict[str, Value]:
    """Both extremes. Of the components of an array of points, they are its bounding box."""
    return {"min": Min(x), "max": Max(x)}


@functor(variants=ORDERED)
def argmin(x: In) -> Value:
    """The index of the first smallest element, or of the first NaN."""
    return ArgMin(x)


@functor(variants=ORDERED)
def argmax(x: In) -> Value:
    """The index of the first largest element, or of the first NaN."""
    return ArgMax(x)


@functor
def iamax(x: In) -> Value:
    """The index, from 0, of the first largest sum of absolute parts, as in BLAS."""
    return ArgMax(size_key(x))
