"""Steps of conjugate gradient by the three-term recurrence."""

from mvreduce import In, InOut, Out, Real, Sum, Value, abs2, functor
from mvreduce.language.blas import STEP_VARIANTS, minus_multiple, multiple, plus_multiple


@functor(variants=STEP_VARIANTS)
def cg3_first_step(
    gamma: Real, x: InOut, r: InOut, x_old: Out, r_old: Out, ar: In
) -> dict[str, Value]:
    """The first step, which has no earlier iterate. ar is the matrix times r."""
    x_old[:] = x
    r_old[:] = r
    x[:] = plus_multiple(x, gamma, r)
    r[:] = minus_multiple(r, gamma, ar)
    return {"rr": Sum(abs2(r))}


@functor(variants=STEP_VARIANTS)
def cg3_step(
    gamma: Real, rho: Real, x: InOut, r: InOut, x_old: InOut, r_old: InOut, ar: In
) -> dict[str, Value]:
    """Every later step. ar is the matrix times r."""
    x_new = plus_multiple(multiple(rho, plus_multiple(x, gamma, r)), 1 - rho, x_old)
    r_new = plus_multiple(multiple(rho, minus_multiple(r, gamma, ar)), 1 - rho, r_old)
    x_old[:] = x
    r_old[:] = r
    x[:] = x_new
    r[:] = r_new
    return {"rr": Sum(abs2(r))}
