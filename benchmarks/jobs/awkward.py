"""Functors of kinds that the library does not ship, which `--cliffs` times."""

from itertools import combinations

from mvreduce import In, Mean, Sum, Value, abs2, conj, functor, site_sum


@functor(variants="z")
def fifteen_sums(a: In, b: In, c: In, d: In, e: In, f: In) -> dict[str, Value]:
    """The inner product of each pair."""
    pairs = combinations([a, b, c, d, e, f], 2)
    return {f"pair_{i}": Sum(conj(x) * y) for i, (x, y) in enumerate(pairs)}


@functor(variants="z")
def sites_of_48(x: In, r: In) -> Value:
    """The heavy-quark residual on a coarse grid of multigrid."""
    return Mean(site_sum(abs2(r), 48) / site_sum(abs2(x), 48))


@functor(variants="z")
def sites_of_144(x: In, r: In) -> Value:
    """The heavy-quark residual of a propagator."""
    return Mean(site_sum(abs2(r), 144) / site_sum(abs2(x), 144))


@functor(variants="z", all_pairs=True)
def squared_distance(x: In, y: In) -> Value:
    """A block form that is no matrix product."""
    return Sum(abs2(x - y))
