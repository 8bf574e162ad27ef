"""Inner products."""

from mvreduce import macro_functor

macro_functor(
    INNAME="dotu", INFUNC="MULTT(a, b)", doc="Sum of products, neither vector conjugated."
)
macro_functor(
    INNAME="dotc",
    INFUNC="MULTT(CONJ(a), b)",
    doc="Inner product, first vector conjugated.",
    all_pairs=True,
)
