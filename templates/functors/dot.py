"""Inner products."""

from mvreduce import In, Sum, Value, conj, functor, macro_functor, real

macro_functor(
    INNAME="dotu", INFUNC="MULTT(a, b)", doc="Sum of products, neither vector conjugated."
)
macro_functor(
    INNAME="dotc",
    INFUNC="MULTT(CONJ(a), b)",
    doc="Inner product, first vector conjugated.",
    all_pairs=True,
)


@functor
def redot(x: In, y: In) -> Value:
    """The real part of the inner product."""
    return Sum(real(conj(x) * y))
