"""Functors just large enough to be called and looped over, and not inlined and unrolled."""

from mvreduce import (
    ArgMax,
    In,
    InOut,
    Max,
    Out,
    Sum,
    Variance,
    abs2,
    cos,
    exp,
    functor,
    site_max,
    site_sum,
)


@functor(variants="c")
def long_arithmetic(x: In, y: InOut):
    y[:] = exp(x) * cos(y) / (abs(x) + 1)
    return Sum(y)


@functor(variants="s")
def long_sites(x: In, y: InOut, z: Out):
    y += x
    z[:] = 2 * y
    return {"site": Max(site_sum(abs2(z), 50) * site_max(x, 50)), "at": ArgMax(x), "all": Sum(y)}


@functor(variants="d")
def many_reductions(x: In):
    return {f"of_{k}": Variance(x * k) for k in range(1, 6)}


@functor(variants="z")
def sites_in_pieces(x: In, y: InOut):
    y += x
    return Sum(site_sum(abs2(x), 48) * site_sum(y, 48))


@functor(variants="z")
def many_sums(x: In, y: In):
    return {f"of_{k}": Sum(x * (y + k)) for k in range(15)}


@functor(variants="c")
def more_sums_than_lanes(x: In):
    return {f"of_{k}": Sum(x * k) for k in range(1, 18)}
