"""Real inner products."""

from mvreduce import In, Sum, Value, conj, functor, real
from mvreduce.language.blas import BLAS_VARIANTS


@functor(variants=BLAS_VARIANTS)
def redot(x: In, y: In) -> Value:
    """The real part of the inner product."""
    return Sum(real(conj(x) * y))
