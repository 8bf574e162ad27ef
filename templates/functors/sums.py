"""Sums and means."""

from mvreduce import In, Mean, Sum, Value, functor
from mvreduce.language.blas import BLAS_VARIANTS

ALL = f"{BLAS_VARIANTS} i32 u32 i64"


@functor(name="sum", variants=ALL)
def total(x: In) -> Value:
    """The sum. Integers add up in 64 bits, and wrap around beyond them."""
    return Sum(x)


@functor(variants=ALL)
def mean(x: In) -> Value:
    """The mean, which for integers is a double, from their exact sum."""
    return Mean(x)
