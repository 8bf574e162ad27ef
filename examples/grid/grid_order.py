"""Grid's Wilson fermions, as variants of one's own.

Grid keeps an element of several sites side by side, as many as fill a SIMD register. These are the
widths for registers of 64 bytes, which are AVX-512's and the default of Grid's GPU builds.
"""

from typing import Annotated

from mvreduce import In, Order, Out, Variant, functor, instantiate

gz = Variant("gz", "complex double", Order(site=12, group=4))
gc = Variant("gc", "complex float", Order(site=12, group=8), arithmetic="float")

instantiate("dotc", "heavy_quark_residual", variants=[gz, gc])


@functor(variants=[gz, gc])
def to_quda(x: In, y: Annotated[Out, "qh"]) -> None:
    """Copy a field to QUDA's 16-bit storage. The sites keep their sequence."""
    y[:] = x
