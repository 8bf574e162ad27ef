from mvreduce import ArgMax, In, Real, Sum, Value, functor


@functor(variants="d")
def outliers(limit: Real, x: In) -> dict[str, Value]:
    """How many elements are beyond the limit, and where the worst is."""
    return {"beyond": Sum(abs(x) > limit), "worst": ArgMax(abs(x))}
