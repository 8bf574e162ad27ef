"""A whole iteration of conjugate gradient."""

from mvreduce import In, InOut, Real, Sum, Value, abs2, conj, functor, only_if, real
from mvreduce.language.blas import STEP_VARIANTS


@functor(variants=STEP_VARIANTS)
def cg_step(rr: Real, goal: Real, p: InOut, ap: In, x: InOut, r: InOut) -> dict[str, Value]:
    """All of an iteration but the matrix, for each system whose squared residual rr is over goal.

    ap is the matrix times p. The result is the new rr, and may overwrite the old one.
    """
    only_if(rr > goal)
    alpha = rr / Sum(real(conj(p) * ap))
    x += alpha * p
    r -= alpha * ap
    new = Sum(abs2(r))
    p[:] = r + new / rr * p
    return {"rr": new}
