"""Functors of sites that between them use all of the language, in every kind of order."""

import numpy as np

from mvreduce import (
    ArgMax,
    Double,
    Gathered,
    In,
    Index,
    InOut,
    Max,
    Mean,
    Norm,
    Order,
    Out,
    Project,
    Real,
    Scalar,
    Site,
    Sum,
    Variant,
    Weights,
    abs2,
    conj,
    functor,
    index,
    only_if,
    real,
    sqrt,
    where,
)

GAMMA = np.array([[0, 0, 0, 1j], [0, 0, -1, 0], [0, 2.5, 0, 0], [-1j, 0, 0, 1 + 1j]])
grid = Variant("gc", "complex float", Order(site=12, group=4), "float")


@functor(variants=["z", grid])
def contractions(x: Site[In, 4, 3], y: Site[In, 12], weight: Site[In]):
    y = y.reshape(4, -1)
    return {
        "pairs": Sum(np.einsum("ac,bc->ab", conj(x), y)),
        "gamma": Mean(weight * np.trace(conj(x).T @ GAMMA @ y)),
        "diagonal": Sum(np.einsum("...c,...c", x, y)[::-1]) / Norm(weight),
        "largest": Max(abs2(x).sum(axis=0)),
        "where": ArgMax(np.linalg.norm(y)),
        "stacked": Sum(np.stack([x[0, :2].real, y[[3, 1], 2].imag], axis=1) * index(x)),
    }


@functor(variants="c qh")
def updates(
    a: Scalar, live: Real, x: Site[In, 4, 3], y: Site[InOut, 4, 3], density: Double[Site[Out]]
):
    only_if(live > -0.5)
    y += a * GAMMA @ x
    density[...] = abs2(y - x).sum()
    return Sum(abs2(y).mean(-1))


@functor(variants="d i32")
def views(x: Site[InOut, 2, 3], d: Site[Out, 3, 2]):
    row = x[1]
    row[1:] += x[0, 0]
    for i, j in np.ndindex(2, 3):
        d[j, i] = where(x[i, j] > 0, x[i, j], -x[1 - i, j])
    x.T[0] = 7
    return Sum(np.outer(row, d[0]))


@functor(variants="z")
def normalise_spins(x: Site[InOut, 2, 3]):
    """Two passes."""
    x.imag *= 2
    x /= sqrt(Sum(abs2(x).sum(1)))[:, None]


@functor(variants="s", all_pairs=True)
def real_overlaps(x: Site[In, 3], y: Site[In, 3], w: Weights):
    return Project([x * y, real(x @ y) * np.array([1, 0, 0])], w)


@functor(variants="z")
def propagator(s: Site[In, 12, 12], out: Site[Out, 12]):
    out[...] = s.diagonal()
    return Sum(s * conj(s.T))


@functor(variants="z")
def weighted_hop(near: Site[Index, 2], x: Gathered[3], w: Site[Real[In]], y: Site[InOut, 3]):
    y += w * (x[near[0]] - x[near[1]][::-1])
    return Sum(abs2(y).sum())


@functor(variants="z")
def products_of_scalar_sites(x: Site[In], y: Site[InOut]):
    y += x
    return {"product": Sum(conj(x) * y), "square": Sum(abs2(y))}


@functor(variants="z")
def products_beside_an_array(x: Site[In], y: Site[In]):
    return {"product": Sum(conj(x) * y), "both": Sum(np.stack([x, 2 * y]))}
