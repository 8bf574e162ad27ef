"""Inner products with norms."""

from mvreduce import In, Sum, Value, abs2, conj, functor
from mvreduce.language.blas import BLAS_VARIANTS


@functor(variants=BLAS_VARIANTS)
def dotc_norms(x: In, y: In) -> dict[str, Value]:
    """The inner product with both squared norms, which give the angle between x and y."""
    return {"xy": Sum(conj(x) * y), "xx": Sum(abs2(x)), "yy": Sum(abs2(y))}
