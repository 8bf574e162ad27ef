"""Updates with an inner product of the new vector."""

from mvreduce import In, InOut, Scalar, Sum, Value, abs2, conj, functor, real, where
from mvreduce.language.blas import STEP_VARIANTS, minus_multiple, multiple, plus_multiple


@functor(variants=STEP_VARIANTS)
def axpy_dotc(a: Scalar, x: In, y: InOut, z: In) -> Value:
    """One step of modified Gram-Schmidt: update y, and project it on the next vector."""
    y[:] = plus_multiple(y, a, x)
    return Sum(conj(z) * y)


@functor(variants=STEP_VARIANTS)
def axpy_redot(a: Scalar, x: In, y: InOut) -> Value:
    """Update y, and take the real part of its inner product with x."""
    y[:] = plus_multiple(y, a, x)
    return Sum(real(conj(x) * y))


@functor(variants=STEP_VARIANTS)
def bicgstab_update(
    a: Scalar, x: In, b: Scalar, y: InOut, z: InOut, w: In, u: In
) -> dict[str, Value]:
    """The end of a BiCGStab step: z is the solution, y the residual and u the shadow residual."""
    z[:] = where((a == 0) & (b == 0), z, z + plus_multiple(multiple(a, x), b, y))
    y[:] = minus_multiple(y, b, w)
    return {"rho": Sum(conj(u) * y), "rr": Sum(abs2(y))}
