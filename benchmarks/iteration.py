"""Times a whole iteration of CG on the even-odd Wilson operator, in QUDA's orders, on a GPU.

It also times the plaquette, and restricting to aggregates.

usage: ./run bench --iteration
"""

# mypy: disable-error-code="valid-type"

import math
import sys
from collections.abc import Callable
from typing import Annotated, Any

import cupy
import numpy as np
from timing import gpu_us

from mvreduce import (
    Gathered,
    In,
    Index,
    InOut,
    Order,
    Out,
    Real,
    Site,
    Sum,
    Variant,
    abs2,
    conj,
    functor,
    index,
    jit,
    ops,
    real,
)
from mvreduce.testing.memory import encode

Array = Any
KAPPA = 0.1
PAULI = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
GAMMAS = [*(np.kron(PAULI[1], sigma) for sigma in PAULI), np.kron(PAULI[0], np.eye(2))]
GAMMA_5 = np.kron(PAULI[2], np.eye(2))
# The variants of the fields, and of one direction's links, of which two rows are stored.
PRECISIONS = {
    name: [
        Variant(f"{kind}{name}", storage, Order(site, "all", min(together, run)), arithmetic)
        for kind, site, run in (("field", 12, 4), ("link", 6, 2))
    ]
    for name, storage, together, arithmetic in (
        ("double", "complex double", 1, "double"),
        ("single", "complex float", 2, "float"),
        ("fixed16", "complex fixed16", 4, "float"),
    )
}


def whole(rows: Any) -> Any:
    """The third row of a link is the conjugated cross product of the first two."""
    a, b = rows
    return np.stack([a, b, conj(a[[1, 2, 0]] * b[[2, 0, 1]] - a[[2, 0, 1]] * b[[1, 2, 0]])])


def hopping(near: Any, links: Any, x: Any) -> Any:
    """`near` has the sites ahead and behind, and then the links that lead to them."""
    total = 0
    for mu, gamma in enumerate(GAMMAS):
        for side, sign in enumerate((-1, 1)):
            link, projector = whole(links[near[2 + side, mu]]), np.eye(4) + sign * gamma
            half = projector[:2] @ x[near[side, mu]]
            total += projector[:, :2] @ (half @ (conj(link) if side else link.T))
    return total


def steps_in(field: Variant, link: Variant) -> list[Callable[..., Array]]:
    table, of_links = Site[Index, 4, 4], Annotated[Gathered[2, 3], link]

    def hop(near: table, u: of_links, x: Gathered[4, 3], out: Site[Out, 4, 3]) -> None:
        out[...] = hopping(near, u, x)

    def length(
        near: table,
        u: of_links,
        x: Gathered[4, 3],
        rr: Real,
        p: Site[In, 4, 3],
        hp: Site[Out, 4, 3],
    ) -> Any:
        hp[...] = GAMMA_5 @ (p - KAPPA**2 * hopping(near, u, x))
        return {"alpha": rr / Sum(abs2(hp).sum()), "old_rr": rr}

    def lower(
        near: table,
        u: of_links,
        x: Gathered[4, 3],
        alpha: Real,
        hp: Site[In, 4, 3],
        r: Site[InOut, 4, 3],
    ) -> Any:
        r -= alpha * (GAMMA_5 @ (hp - KAPPA**2 * hopping(near, u, x)))
        return Sum(abs2(r).sum())

    def advance(alpha: Real, old_rr: Real, rr: Real, r: In, x: InOut, p: InOut) -> None:
        x += alpha * p
        p[:] = r + rr / old_rr * p

    return [jit(functor(variants=field)(step)) for step in (hop, length, lower, advance)]


def stored(variant: Variant, values: Array) -> Array:
    dtype = np.int16 if variant.storage.is_fixed else variant.dtype
    return cupy.asarray(encode(variant.format, values.ravel()).view(dtype))


def random_links(count: int) -> Array:
    """They repeat, which a kernel cannot know."""
    some = np.linalg.qr(np.random.default_rng(0).normal(size=(1009, 3, 3, 2)) @ [1, 1j])[0]
    return np.resize(some / np.linalg.det(some)[:, None, None] ** (1 / 3), (count, 3, 3))


def iteration(
    extents: tuple[int, ...], vectors: int, precision: str
) -> tuple[Callable[[], None], Array]:
    """A function that makes one iteration, and the array that has its squared residuals."""
    field, link = PRECISIONS[precision]
    hop, length, lower, advance = steps_in(field, link)
    sites = math.prod(extents) // 2
    u = stored(link, random_links(8 * sites)[:, :2])  # as [parity, mu, site]
    tables = []
    for parity in (0, 1):
        near = ops.neighbours(extents, parity=parity).reshape(sites, 2, 4)
        ahead = (4 * parity + np.arange(4)) * sites + np.arange(sites)[:, None]
        behind = (4 * (1 - parity) + np.arange(4)) * sites + near[:, 1]
        tables.append(cupy.asarray(np.stack([*near.swapaxes(0, 1), ahead, behind], 1), np.int32))
    even, odd = ((table, u) for table in tables)
    b = np.random.default_rng(1).normal(size=(12 * sites, 2)) @ [1, 1j]
    r, p, x, hp, between = (
        cupy.tile(stored(field, each), (vectors, 1)) for each in (b, b, *[0 * b] * 3)
    )
    rr = cupy.asarray(np.full(vectors, np.vdot(b, b).real))
    numbers = {name: cupy.zeros(vectors) for name in ("alpha", "old_rr")}

    def step() -> None:
        hop(*odd, p, between)
        length(*even, between, rr, p, hp, out=numbers)
        hop(*odd, hp, between)
        lower(*even, between, numbers["alpha"], hp, r, out=rr)
        advance(*numbers.values(), rr, r, x, p)

    return step, rr


def residuals_after_two(precision: str) -> float:
    step, rr = iteration((4, 4, 4, 4), 1, precision)
    step()
    step()
    return float(rr[0])


@jit
@functor(variants="z")
def plaquette(ahead: Site[Index, 4], links: Gathered[4, 3, 3]) -> Any:
    u = links[index(ahead)]
    sides = [
        (u[nu] @ links[ahead[nu], mu], u[mu] @ links[ahead[mu], nu])
        for nu in range(4)
        for mu in range(nu)
    ]
    return Sum(sum(real(np.vdot(*both)) for both in sides))


@jit
@functor(variants="c")
def coarsen(member: Site[Index], null: Site[In, 24, 6], fine: Gathered[6]) -> Any:
    return Sum(conj(null) @ fine[member])


def time_measurements(extents: tuple[int, ...]) -> None:
    sites = math.prod(extents)
    links = cupy.asarray(random_links(4 * sites).reshape(sites, 4, 3, 3))
    ahead, total = cupy.asarray(ops.neighbours(extents)[:, :4]), cupy.zeros(())
    print(f"plaquette in z: {gpu_us(lambda: plaquette(ahead, links, out=total)):.0f} us")

    # An aggregate is 4^4 sites of one chirality.
    blocks = np.arange(2 * sites, dtype=np.int32).reshape(
        [k for n in extents[::-1] for k in (n // 4, 4)] + [2]
    )
    members = cupy.asarray(blocks.transpose(0, 2, 4, 6, 8, 1, 3, 5, 7).reshape(-1, 1, 256))
    null = cupy.ones((len(members), 1, 256, 24, 6), np.complex64)
    fine, coarse = (
        cupy.ones((12, 2 * sites, 6), np.complex64),
        cupy.zeros((len(members), 12, 24), complex),
    )
    time = gpu_us(lambda: coarsen(members, null, fine, out=coarse))
    print(f"restricting 12 vectors: {time:.0f} us")


def main() -> None:
    wanted = residuals_after_two("double")
    for precision in PRECISIONS:
        if not math.isclose(residuals_after_two(precision), wanted, rel_tol=1e-2):
            sys.exit(f"the iteration in {precision} disagrees with that in double")
        for extents in ((8, 8, 8, 8), (16, 16, 16, 16), (24, 24, 24, 48)):
            for vectors in (1, 12):
                us = gpu_us(iteration(extents, vectors, precision)[0])
                print(
                    f"{precision}, {'x'.join(map(str, extents))}, {vectors} vectors: {us:.0f} us",
                    flush=True,
                )
    time_measurements((24, 24, 24, 48))


if __name__ == "__main__":
    main()
