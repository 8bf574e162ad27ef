"""Statistics."""

from mvreduce import In, Max, Mean, Min, Value, Variance, functor


@functor(variants="s d i32 u32 i64")
def stats(x: In) -> dict[str, Value]:
    """The extremes, the mean and the variance, which is over n and not n - 1."""
    return {"min": Min(x), "max": Max(x), "mean": Mean(x), "variance": Variance(x)}
