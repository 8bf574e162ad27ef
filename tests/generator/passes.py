"""Functors of several passes, with only_if, or without vectors, that the shipped ones are not."""

from mvreduce import (
    ArgMax,
    Double,
    In,
    InOut,
    Max,
    Mean,
    Norm,
    Out,
    Real,
    Reduce,
    Scalar,
    Sum,
    abs2,
    conj,
    functor,
    index,
    only_if,
    where,
)


@functor(variants="s")
def standardise(x: InOut):
    x -= Mean(x)
    x /= Norm(x) + 1


@functor(variants="c")
def store_once(a: In, b: In, c: In, d: In, y: Out):
    y[:] = a + b + c + d
    y /= Norm(y)


@functor(variants="d")
def recompute(x: In, y: Out):
    y[:] = 2 * x
    y /= Norm(y)


@functor(variants="z")
def reduce_late(x: InOut, y: In):
    total = Sum(y)
    x -= y * Mean(x)
    return total


@functor(variants="s")
def only_reads(t: Real, x: In):
    only_if(t > 0)
    top = ArgMax(x)
    return {"top": top, "before": Sum(where(index(x) < top, x, 0)), "even": Max(x) > 0.5}


@functor(variants="c")
def project(x: In, y: Double[InOut]):
    y -= Sum(conj(x) * y) / Sum(abs2(x)) * x


@functor(variants="i32")
def flatten(x: InOut):
    last = Reduce(x, lambda a, b: where(b != 0, b, a), 0)
    x[:] = where(Sum(x) > 0, x - last, last)


@functor(variants="d")
def overwritten(x: InOut, y: In):
    x /= Norm(x)
    total = Sum(y)
    x[:] = 1
    return total


@functor(variants="z")
def gated(a: Scalar, t: Real, x: In, y: InOut):
    only_if(t > -0.5)
    only_if(t < 0.5)
    y += a * x
    return Sum(y)


@functor(variants="d z")
def scalars(a: Scalar, t: Real):
    only_if(t > 0)
    return {"a": a * t, "t": 1 / t}
