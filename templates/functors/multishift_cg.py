"""Multi-shift conjugate gradient, which solves (A + shift) x = b for many shifts at once."""

from mvreduce import In, InOut, Real, Sum, Value, abs2, conj, functor, only_if, real, where
from mvreduce.language.blas import STEP_VARIANTS, multiple, plus_multiple


@functor(variants=STEP_VARIANTS)
def shifted_cg_step(rr: Real, goal: Real, p: InOut, ap: In, x: InOut, r: InOut) -> dict[str, Value]:
    """cg_step for the system with the smallest shift. It also gives its two coefficients."""
    only_if(rr > goal)
    alpha = rr / Sum(real(conj(p) * ap))
    x += alpha * p
    r -= alpha * ap
    new = Sum(abs2(r))
    beta = new / rr
    p[:] = r + beta * p
    return {"rr": new, "alpha": alpha, "beta": beta}


@functor
def multishift_coefficients(
    shift: Real,
    alpha: Real,
    beta: Real,
    rr: Real,
    goal: Real,
    zeta: Real,
    zeta_old: Real,
    alpha_old: Real,
    beta_old: Real,
    shift_rr: Real,
) -> dict[str, Value]:
    """The recurrences of each further shift, from the results of shifted_cg_step.

    A shift is counted from the smallest, and its residual is zeta times that system's. The last
    five coefficients are its state, which the results of their names may overwrite. They start as
    1, 1, 1, 0 and the first rr. The other results are the coefficients of multishift_update.
    """
    active = shift_rr > goal
    lag = alpha * beta_old * (zeta_old - zeta)
    ratio = zeta_old * alpha_old / (lag + zeta_old * alpha_old * (1 + shift * alpha))
    new = ratio * zeta
    return {
        "zeta": where(active, new, zeta),
        "zeta_old": where(active, zeta, zeta_old),
        "alpha_old": where(active, alpha, alpha_old),
        "beta_old": where(active, beta, beta_old),
        "shift_rr": where(active, new * new * rr, shift_rr),
        "shift_alpha": where(active, alpha * ratio, 0),
        "shift_beta": where(active, beta * ratio * ratio, 0),
        "active": where(active, 1.0, 0.0),
    }


@functor(variants=STEP_VARIANTS)
def multishift_update(
    active: Real, alpha: Real, beta: Real, zeta: Real, r: In, x: InOut, p: InOut
) -> None:
    """The solution and direction of each shift that is active. All share r, with a stride of 0."""
    only_if(active != 0)
    x[:] = plus_multiple(x, alpha, p)
    p[:] = plus_multiple(multiple(zeta, r), beta, p)
