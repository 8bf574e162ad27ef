from mvreduce import In, Sum, Value, functor


@functor(variants="d")
def weighted_mean(w: In, x: In) -> Value:
    """The mean of x under the weights w."""
    return Sum(w * x) / Sum(w)
