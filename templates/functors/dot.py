"""Inner products."""

from mvreduce import macro_functor
from mvreduce.language.blas import BLAS_VARIANTS

macro_functor(
    INNAME="dotu",
    INFUNC="MULTT(a, b)",
    doc="Sum of products, neither vector conjugated.",
    variants=BLAS_VARIANTS,
)
macro_functor(
    INNAME="dotc",
    INFUNC="MULTT(CONJ(a), b)",
    doc="Inner product, first vector conjugated.",
    variants=BLAS_VARIANTS,
    all_pairs=True,
)
