"""Frozen: see README.md."""

from mvreduce import (
    ArgMax,
    Double,
    In,
    InOut,
    Norm,
    Out,
    Real,
    Reduce,
    Scalar,
    Sum,
    abs2,
    functor,
    index,
    macro_functor,
    maximum,
    scan,
    site_sum,
    where,
)

macro_functor(
    INNAME="weighted", INFUNC="MULTD(MULTT(CONJ(a), b), 0.5)", variants="d z", all_pairs=True
)


@functor(variants="d")
def cg_step(alpha: Real, p: In, x: InOut):
    x += alpha * p
    return {"xx": Sum(abs2(x)), "top": Reduce(abs(x), maximum, 0)}


@functor(variants="d")
def fill(a: Scalar, x: Out):
    x[:] = a + index(x)


@functor(variants="s")
def normalise(x: In, y: Double[In]):
    return {"norm": Norm(x - y), "site": ArgMax(site_sum(y, 2))}


@scan(identity=0, variants="d")
def carry_on(so_far, x):
    return where(x != 0, x, so_far)
