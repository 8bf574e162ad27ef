"""Times a whole iteration of CG on the even-odd Wilson operator, in QUDA's orders, on a GPU.

It also times the plaquette, and restricting to aggregates.

usage: ./run bench --iteration
"""

# mypy: disable-error-code="valid-type"

import math
import sys
from collections.abc import Callable
from functools import partial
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
EPSILON = np.fromfunction(lambda a, b, c: (a - b) * (b - c) * (c - a) / 2, (3, 3, 3))
# The variants of one parity of a field, and of its links, of which two rows are stored.
PRECISIONS = {
    name: [
        Variant(f"{kind}{name}", storage, Order(site, "all", min(together, run)), arithmetic)
        for kind, site, run in (("field", 12, 4), ("link", 24, 2))
    ]
    for name, storage, together, arithmetic in (
        ("double", "complex double", 1, "double"),
        ("single", "complex float", 2, "float"),
        ("fixed16", "complex fixed16", 4, "float"),
    )
}


def whole(rows: Any) -> Any:
    """The third row of a link is the conjugated cross product of the first two."""
    return np.stack([*rows, conj(np.einsum("ijk,j,k->i", EPSILON, *rows))])


def hopping(near: Any, own: Any, others: Any, x: Any) -> Any:
    """`near` has the sites ahead and behind. The links of those sites are in `others`."""
    total = 0
    for mu, gamma in enumerate(GAMMAS):
        ahead, behind = near[:, mu]
        for sign, site, link in ((-1, ahead, own[mu]), (1, behind, others[behind, mu])):
            projector = np.eye(4) + sign * gamma
            half = projector[:2] @ x[site]
            total += projector[:, :2] @ (half @ (conj(whole(link)) if sign > 0 else whole(link).T))
    return total


def steps_in(field: Variant, link: Variant) -> list[Callable[..., Array]]:
    table, neighbours, spinor = Site[Index, 2, 4], Gathered[4, 3], Site[In, 4, 3]
    own, others = Annotated[Site[In, 4, 2, 3], link], Annotated[Gathered[4, 2, 3], link]

    def hop(near: table, u: own, v: others, x: neighbours, out: Site[Out, 4, 3]) -> None:
        out[...] = hopping(near, u, v, x)

    def length(
        near: table, u: own, v: others, x: neighbours, rr: Real, p: spinor, hp: Site[Out, 4, 3]
    ) -> Any:
        hp[...] = GAMMA_5 @ (p - KAPPA**2 * hopping(near, u, v, x))
        return {"alpha": rr / Sum(abs2(hp).sum()), "old_rr": rr}

    def lower(
        near: table, u: own, v: others, x: neighbours, alpha: Real, hp: spinor, r: Site[InOut, 4, 3]
    ) -> Any:
        r -= alpha * (GAMMA_5 @ (hp - KAPPA**2 * hopping(near, u, v, x)))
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
    u, v = (stored(link, links[:, :2]) for links in np.split(random_links(8 * sites), 2))
    near = [ops.neighbours(extents, parity=k, like=u).reshape(sites, 2, 4) for k in (0, 1)]
    even, odd = (near[0], u, v), (near[1], v, u)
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


def plaquette(ahead: Site[Index, 4], links: Gathered[4, 3, 3]) -> Any:
    u = links[index(ahead)]
    sides = [
        (u[nu] @ links[ahead[nu], mu], u[mu] @ links[ahead[mu], nu])
        for nu in range(4)
        for mu in range(nu)
    ]
    return Sum(sum(real(np.vdot(*both)) for both in sides))


def coarsening(variant: Variant) -> Callable[..., Array]:
    """`variant` is that of the null vectors, which are sorted by aggregate."""

    def coarsen(
        member: Site[Index], null: Annotated[Site[In, 24, 6], variant], fine: Gathered[6]
    ) -> Any:
        return Sum(conj(null) @ fine[member])

    return jit(functor(variants="fc" if variant.in_float else "c")(coarsen))


def time_measurements(extents: tuple[int, ...]) -> None:
    sites = math.prod(extents)
    links = cupy.asarray(random_links(4 * sites).reshape(sites, 4, 3, 3))
    ahead, total = cupy.asarray(ops.neighbours(extents)[:, :4]), cupy.zeros(())
    in_groups = Variant("links", "complex double", Order(36, "all", 1))
    for name, variant, field in (("z", "z", links), ("QUDA's order", in_groups, links.ravel())):
        work = partial(jit(functor(variants=variant)(plaquette)), ahead, field, out=total)
        print(f"plaquette in {name}: {gpu_us(work):.0f} us")

    # An aggregate is 4^4 sites of one chirality.
    blocks = np.arange(2 * sites, dtype=np.int32).reshape(
        [k for n in extents[::-1] for k in (n // 4, 4)] + [2]
    )
    members = cupy.asarray(blocks.transpose(0, 2, 4, 6, 8, 1, 3, 5, 7).reshape(-1, 1, 256))
    null = cupy.random.random((len(members), 1, 256 * 24 * 6 * 2), np.float32).view(np.complex64)
    fine = cupy.random.random((12, 2 * sites, 12), np.float32).view(np.complex64)
    coarse = cupy.zeros((len(members), 12, 24), complex)
    for arithmetic in ("double", "float"):
        variant = Variant(f"null{arithmetic}", "complex float", Order(144, 32, 2), arithmetic)
        work = partial(coarsening(variant), members, null, fine, out=coarse)
        print(f"restricting 12 vectors in {arithmetic}: {gpu_us(work):.0f} us")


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
