"""Steps of conjugate gradient by the three-term recurrence."""

from mvreduce import In, InOut, Out, Real, Sum, Value, abs2, functor


@functor
def cg3_first_step(
    gamma: Real, x: InOut, r: InOut, x_old: Out, r_old: Out, ar: In
) -> dict[str, Value]:
    """The first step, which has no earlier iterate. ar is the matrix times r."""
    x_old[:] = x
    r_old[:] = r
    x += gamma * r
    r -= gamma * ar
    return {"rr": Sum(abs2(r))}


@functor
def cg3_step(
    gamma: Real, rho: Real, x: InOut, r: InOut, x_old: InOut, r_old: InOut, ar: In
) -> dict[str, Value]:
    """Every later step. ar is the matrix times r."""
    x_new = rho * (x + gamma * r) + (1 - rho) * x_old
    r_new = rho * (r - gamma * ar) + (1 - rho) * r_old
    x_old[:] = x
    r_old[:] = r
    x[:] = x_new
    r[:] = r_new
    return {"rr": Sum(abs2(r))}
