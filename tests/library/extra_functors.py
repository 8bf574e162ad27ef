"""What no shipped functor has, for the calls that are merged on the host, and for scans."""

from mvreduce import (
    ArgMax,
    In,
    InOut,
    Mean,
    Norm,
    Out,
    Project,
    Real,
    Reduce,
    Site,
    Sum,
    Weights,
    conj,
    functor,
    index,
    scan,
    site_sum,
    where,
)


@functor(variants="d")
def survey(a: Real, x: In):
    rare = where(x > 0.9, x, 0)
    return {
        "moment": a * Sum(index(x) * x),
        "first": Reduce(rare, lambda a, b: where(a != 0, a, b), 0),
        "last": Reduce(rare, lambda a, b: where(b != 0, b, a), 0),
    }


@functor(variants="d")
def triples(x: In):
    return {"heaviest": ArgMax(site_sum(x, 3)), "mean": Mean(site_sum(x, 3))}


@functor(variants="d")
def above_mean(x: In):
    return Sum(x > Mean(x))


@functor(variants="d")
def iota(x: Out):
    x[:] = index(x)


@functor(variants="d", all_pairs=True)
def distance(x: In, y: In):
    return Norm(x - y)


@functor(variants="d")
def recentre(a: Real, x: Site[InOut, 3]):
    """Two passes over sites, with an array, an index and a write."""
    centre = Mean(x)
    x -= a * centre
    return {"centre": centre, "farthest": ArgMax(x @ x)}


@functor(variants="z", all_pairs=True)
def overlap(x: Site[In, 2], y: Site[In, 2], w: Weights):
    return Project(conj(x) @ y, w)


@scan(identity=0, variants="s i64")
def fill_forward(so_far, x):
    """The last element that is not 0. The operator does not commute."""
    return where(x != 0, x, so_far)
