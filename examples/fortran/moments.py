from mvreduce import In, Sum, Value, abs2, functor, index


@functor(variants="z")
def centre(x: In) -> Value:
    """The mean index of the elements, weighted by their squares."""
    return Sum(index(x) * abs2(x)) / Sum(abs2(x))
