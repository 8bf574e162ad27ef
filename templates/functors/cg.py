"""Steps of conjugate gradient."""

from mvreduce import In, InOut, Real, Sum, Value, abs2, conj, functor, real
from mvreduce.language.blas import STEP_VARIANTS, minus_multiple, plus_multiple


@functor(variants=STEP_VARIANTS)
def cg_update(alpha: Real, p: In, ap: In, x: InOut, r: InOut) -> dict[str, Value]:
    """One conjugate-gradient step, and the squared norm of the new residual."""
    x[:] = plus_multiple(x, alpha, p)
    r[:] = minus_multiple(r, alpha, ap)
    return {"rr": Sum(abs2(r))}


@functor(variants=STEP_VARIANTS)
def cg_flexible_update(a: Real, x: In, y: InOut) -> dict[str, Value]:
    """Update the residual y. Beside its squared norm, sigma is the Polak-Ribiere numerator."""
    old = y.copy()
    y[:] = plus_multiple(y, a, x)
    return {"yy": Sum(abs2(y)), "sigma": Sum(real(conj(y) * (y - old)))}
