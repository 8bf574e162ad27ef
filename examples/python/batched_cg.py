"""Conjugate gradient for a batch of systems, on NumPy, CuPy or PyTorch alike.

usage: python3 batched_cg.py [numpy | cupy | torch | torch-cuda]
"""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from mvreduce import In, Real, Sum, Value, abs2, functor, jit, ops, sqrt

Array = Any


@jit
@functor
def relative_distance(bb: Real, x: In, y: In) -> Value:
    """A functor of our own, beside the shipped ones."""
    return sqrt(Sum(abs2(x - y)) / bb)


def solve(matrix: Callable[[Array], Array], b: Array, tolerance: float) -> Array:
    """Solves matrix(x) = b for each row of b. A row costs no more once it has converged."""
    x, r, p = 0 * b, 1 * b, 1 * b
    rr = ops.norm2(r)
    goal = tolerance**2 * rr
    while (rr > goal).any():  # the only wait for a GPU
        for _ in range(10):
            ops.cg_step(rr, goal, p, matrix(p), x, r, out=rr)
    return x


def main(name: str = "numpy") -> None:
    xp = import_module(name.removesuffix("-cuda"))
    where = {"device": "cuda"} if name == "torch-cuda" else {}
    sites, masses = 1024, [0.1, 0.2, 0.5, 1.0]
    diagonal = xp.asarray([[2 + mass**2] for mass in masses], dtype=xp.float64, **where)

    def klein_gordon(x: Array) -> Array:
        return diagonal * x - xp.roll(x, 1, -1) - xp.roll(x, -1, -1)

    b = xp.zeros((len(masses), sites), dtype=xp.complex128, **where)
    b[:, 0] = 1
    x = solve(klein_gordon, b, tolerance=1e-12)
    errors = relative_distance(ops.norm2(b), klein_gordon(x), b)
    # On a long ring the propagator at its source is 1 / sqrt(m^2 (m^2 + 4)).
    for mass, value, error in zip(masses, x[:, 0].real.tolist(), errors.tolist(), strict=True):
        print(f"mass {mass}: {value:.8f}, {'converged' if error < 1e-10 else 'not converged'}")


if __name__ == "__main__":
    main(*sys.argv[1:])
