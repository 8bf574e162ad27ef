"""Functors at the generator's limits, for test_compile_time.py."""

import inspect

from mvreduce import (
    In,
    InOut,
    Max,
    Norm,
    Reduce,
    Sum,
    exp,
    functor,
    scan,
    site_sum,
    tan,
)


def horner(x, degree):
    value = x
    for k in range(degree):
        value = value * x + 1 / (k + 2)
    return value


@functor(variants="z")
def long_site(x: In, y: In):
    return Max(site_sum(abs(exp(x) - y), 256))


@functor(variants="z")
def polynomial(x: In):
    return Sum(horner(x, 995))


@functor(variants="z")
def transcendental(x: In, y: In):
    value = x
    for _ in range(660):
        value = tan(value) ** y / x
    return Sum(value)


@functor(variants="c", all_pairs=True)
def paired(x: In, y: In):
    return horner(Sum(horner(x - y, 490)), 490)


@functor(variants="z")
def combined(x: In):
    return Reduce(x, lambda a, b: a + b + 0 * tan(a) ** b, 0, commutative=True)


@scan(identity=0, variants="z")
def scanned(so_far, x):
    return so_far + x + 0 * tan(x) ** so_far


@functor(variants="d")
def many_reductions(x: In):
    return {f"of_{k}": Sum(x * k) for k in range(32)}


@functor(variants="z")
def many_site_reductions(x: In):
    return {f"of_{k}": Norm(site_sum(x * k, 256)) for k in range(16)}


def many_vectors(*vectors):
    vectors[0][:] = sum(vectors)
    return Sum(site_sum(sum(vectors), 256))


many_vectors.__annotations__ = {f"x{k}": In if k else InOut for k in range(32)}
many_vectors.__signature__ = inspect.Signature(
    [inspect.Parameter(f"x{k}", inspect.Parameter.POSITIONAL_ONLY) for k in range(32)]
)
functor(variants="z")(many_vectors)


@functor(variants="c")
def longest_inlined(x: In):
    """Short enough to be inlined, and of so few operations that its kernels are unrolled."""
    return Sum(tan(x) / x)
