"""Making unit vectors."""

from mvreduce import InOut, Norm, Value, functor, where


@functor
def normalise(x: InOut) -> Value:
    """Divide x by its Euclidean norm, and give that norm. A vector of zeros stays as it is."""
    norm = Norm(x)
    x /= where(norm == 0, 1, norm)
    return norm
