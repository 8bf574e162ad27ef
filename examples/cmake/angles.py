from mvreduce import In, Norm, Sum, Value, conj, functor, real


@functor(variants="d z")
def cosine(x: In, y: In) -> Value:
    """The cosine of the angle between x and y."""
    return Sum(real(conj(x) * y)) / (Norm(x) * Norm(y))
