"""Pipelined conjugate gradient."""

from mvreduce import In, Sum, Value, abs2, conj, functor, real
from mvreduce.language.blas import STEP_VARIANTS


@functor(variants=STEP_VARIANTS)
def cg_pipelined_norms(x: In, y: In, z: In) -> dict[str, Value]:
    """All the scalars of a step of pipelined conjugate gradient, in one reduction."""
    return {
        "xx": Sum(abs2(x)),
        "yy": Sum(abs2(y)),
        "yz": Sum(real(conj(y) * z)),
        "zz": Sum(abs2(z)),
    }
