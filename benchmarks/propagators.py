"""Times contractions of two propagators in `z` on 16^3 x 32 sites, by time slice, on a GPU.

usage: ./run bench --propagators
"""

# mypy: disable-error-code="valid-type"

import functools
import os
import sys
import tempfile
import time
from typing import Any

import cupy
import numpy as np
from timing import gpu_us

from mvreduce import In, Project, Site, Sum, Weights, conj, functor, jit, ops

PAULI = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
GAMMA = [*(np.kron(PAULI[1], sigma) for sigma in PAULI), np.kron(PAULI[2], np.eye(2))]
GAMMA_5 = GAMMA[0] @ GAMMA[1] @ GAMMA[2] @ GAMMA[3]
C_GAMMA_5, PARITY = GAMMA[1] @ GAMMA[3] @ GAMMA_5, (np.eye(4) + GAMMA[3]) / 2
CHANNELS = [
    functools.reduce(np.matmul, [GAMMA[mu] for mu in range(4) if n >> mu & 1], np.eye(4))
    for n in range(16)
]
EPSILON = np.fromfunction(lambda a, b, c: (a - b) * (b - c) * (c - a) / 2, (3, 3, 3))
Propagator = Site[In, 4, 3, 4, 3]


def nucleon(u: Propagator, d: Propagator) -> Any:
    d = np.einsum("ij,jbJB,IJ->ibIB", C_GAMMA_5, d, C_GAMMA_5.conj())
    diquark = np.einsum("abc,ABC,ibIB,iaKA->IcKC", EPSILON, EPSILON, d, u)
    direct = np.einsum("IcIC,kcKC,Kk->", diquark, u, PARITY)
    return Sum(direct + np.einsum("IcKC,kcIC,Kk->", diquark, u, PARITY))


def mesons(u: Propagator, d: Propagator) -> Any:
    traces = [np.einsum("ij,jakb,lk,ialb->", g, u, g.conj(), conj(d)) for g in CHANNELS]
    return Sum(np.stack(traces))


def spin_pairs(u: Propagator, d: Propagator) -> Any:
    return Sum(np.einsum("iajb,kalb->ijkl", u, conj(d)))


def pion(u: Propagator, d: Propagator, phases: Weights) -> Any:
    return Project(np.einsum("iajb,iajb->", u, conj(d)), phases)


def open_baryon(u: Propagator, d: Propagator) -> Any:
    constants = EPSILON, EPSILON, C_GAMMA_5, C_GAMMA_5.conj()
    return Sum(np.einsum("abc,ABC,jk,JK,iaJA,jbIB,kcKC->iI", *constants, u, u, d))


def time_contraction(function: Any, u: Any, d: Any, phases: Any) -> None:
    """Its result on a few sites is checked against the same function as NumPy."""
    start = time.perf_counter()
    defined = functor(variants="z")(function)
    compiled, weights = jit(defined), [phases] if defined.weights else []
    out = compiled(u, d, *weights)
    cupy.cuda.Device().synchronize()
    first_call = time.perf_counter() - start
    us = gpu_us(lambda: compiled(u, d, *weights, out=out))

    few = [u[0, :3], d[0, :3], *(each[:, :3].copy() for each in weights)]
    is_checked = function is not open_baryon  # which NumPy would take minutes over
    if is_checked and not np.allclose(compiled(*few).get(), defined(*map(cupy.asnumpy, few))):
        sys.exit(f"{function.__name__} gives a wrong result")
    print(f"{function.__name__}: {us:.0f} us, and {first_call:.1f} s at its first call", flush=True)


def main() -> None:
    u, d = cupy.random.standard_normal((2, 32, 16**3, 4, 3, 4, 6)).view(complex)
    near = [p for p in np.ndindex(5, 5, 5) if sum((k - 2) ** 2 for k in p) <= 4]
    phases = cupy.asarray(ops.momentum_phases((16, 16, 16), np.array(near) - 2))
    total = ops.dotc(u.ravel(), d.ravel())
    print(
        f"dotc, for the floor: {gpu_us(lambda: ops.dotc(u.ravel(), d.ravel(), out=total)):.0f} us"
    )
    with tempfile.TemporaryDirectory() as os.environ["MVREDUCE_CACHE"]:
        for function in (nucleon, mesons, spin_pairs, pion, open_baryon):
            time_contraction(function, u, d, phases)


if __name__ == "__main__":
    main()
