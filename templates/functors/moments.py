"""Sums and statistics."""

from mvreduce import In, Max, Mean, Min, Sum, Value, Variance, functor

ALL = "s d c z i32 u32 i64"


@functor(name="sum", variants=ALL)
def total(x: In) -> Value:
    """The sum. Integers add up in 64 bits, and wrap around beyond them."""
    return Sum(x)


@functor(variants=ALL)
def mean(x: In) -> Value:
    """The mean, which for integers is a double, from their exact sum."""
    return Mean(x)


@functor(variants="s d i32 u32 i64")
def stats(x: In) -> dict[str, Value]:
    """The extremes, the mean and the variance, which is over n and not n - 1."""
    return {"min": Min(x), "max": Max(x), "mean": Mean(x), "variance": Variance(x)}
