"""Contractions that are large enough to stay loops, beside NumPy's."""

import numpy as np
import pytest

from mvreduce import (
    Gathered,
    In,
    Index,
    InOut,
    Max,
    Out,
    Project,
    Real,
    Site,
    Sum,
    Weights,
    conj,
    functor,
    jit,
    only_if,
    real,
)
from mvreduce.ir.errors import FunctorError, located
from mvreduce.language.sites import contraction

EPSILON = np.fromfunction(lambda a, b, c: (a - b) * (b - c) * (c - a) / 2, (3, 3, 3))
TURNS = np.array([[0, 1j, 0, 0], [0, 0, 0, -1], [-1j, 0, 0, 0], [0, 0, 1, 0]])
Propagator = Site[In, 4, 3, 4, 3]


def propagators(count, dtype="complex128"):
    parts = np.random.default_rng(1).normal(size=(count, 37, 4, 3, 4, 3, 2))
    return parts.view(complex)[..., 0].astype(dtype)


def has_loops(defined):
    return any(node.op == "contraction" for node in defined.nodes)


def random_subscripts(random, operands):
    """Propagators whose spins and colours are joined in pairs, but for two that stay open."""
    labels = []
    for letters, left_open in (("ijklmnop", 2), ("abcdefgh", 0)):
        own = [*letters[:left_open], *2 * letters[left_open : operands + left_open // 2]]
        labels.append(random.permutation(own).reshape(operands, 2))
    return ",".join(s[0] + c[0] + s[1] + c[1] for s, c in zip(*labels, strict=True)) + "->ij"


@pytest.mark.parametrize("seed", range(2))
def test_random_contractions(xp, seed):
    random = np.random.default_rng(seed)
    every = [random_subscripts(random, operands) for operands in (2, 3, 4)]

    def contracted(einsum, u, d):
        operands = [u, conj(d), einsum("ij,jakb->iakb", TURNS, u), d]
        return [einsum(each, *operands[: each.count(",") + 1]) for each in every]

    @functor(variants="z")
    def contract(u: Propagator, d: Propagator):
        return Sum(np.stack(contracted(np.einsum, u, d)))

    def with_sites(subscripts, *arrays):
        return np.einsum(subscripts, *arrays, optimize=True)

    u, d = propagators(2)
    wanted = np.sum([contracted(with_sites, *site) for site in zip(u, d, strict=True)], 0)
    assert has_loops(contract)
    np.testing.assert_allclose(xp.back(jit(contract)(xp(u), xp(d))), wanted, atol=1e-9)


def test_a_baryon_of_seven_operands_and_all_spin_pairs(xp):
    baryon = "abc,ABC,jk,JK,{0}iaJA,{0}jbIB,{0}kcKC->iI"
    constants = EPSILON, EPSILON, TURNS, TURNS.conj()

    @jit
    @functor(variants="z")
    def open_spins(near: Site[Index], u: Propagator, d: Gathered[4, 3, 4, 3]):
        return Sum(np.einsum(baryon.format(""), *constants, u, u, d[near]))

    @jit
    @functor(variants="z")
    def spin_pairs(u: Propagator, d: Propagator):
        return Sum(np.einsum("iajb,kalb->ijkl", u, conj(d)))

    (u, d), near = propagators(2), np.arange(37, dtype="int32")[::-1]
    got = xp.back(open_spins(xp(near), xp(u), xp(d)))
    wanted = np.einsum(baryon.format("s"), *constants, u, u, d[near], optimize=("greedy", 10**7))
    np.testing.assert_allclose(got, wanted, atol=1e-10)
    for is_reproducible in (False, True):
        got = xp.back(spin_pairs(xp(u), xp(d), reproducible=is_reproducible))
        np.testing.assert_allclose(got, np.einsum("siajb,skalb->ijkl", u, d.conj()), atol=1e-11)


@pytest.mark.parametrize(("variant", "dtype"), [("z", "complex128"), ("fc", "complex64")])
def test_a_loop_has_the_bits_of_the_unrolled_sums(xp, monkeypatch, variant, dtype):
    def products(x: Site[In, 4, 3], y: Site[In, 4, 3], z: Site[Out, 4, 4]):
        z[...] = (TURNS @ x) @ y.T - real(x) @ (-y).T
        return Sum(real(x[0]) @ real(y[1]))

    x, y = propagators(2, dtype)[..., 0, 0]
    x[0], y[1, 1:] = 0, -0.0
    got = {}
    for limit in (1000, 0):
        monkeypatch.setattr(contraction, "_EVER_UNROLLED", limit)
        defined, z = functor(variants=variant)(products), xp(np.empty((37, 4, 4), dtype))
        total = jit(defined)(xp(x), xp(y), z, reproducible=True)
        got[has_loops(defined)] = xp.back(z).tobytes(), xp.back(total).tobytes()
    assert got[True] == got[False]


def test_what_is_too_large_is_refused_at_its_line():
    def all_open(u: Propagator):
        return Sum(np.einsum("abc,ABC,iaIA,jbJB,kcKC->ijkIJK", EPSILON, EPSILON, u, u, u)[0, 0, 0])

    def long_chain(u: Site[In, 12, 12]):
        return Sum(np.trace(u @ u @ u @ u @ u @ u @ u @ u @ u @ u @ u @ u @ u @ u @ u @ u @ u))

    for function, cause in [(all_open, "over 40000 products"), (long_chain, "over 2048 values")]:
        with pytest.raises(FunctorError, match=cause) as raised:
            functor(variants="z")(function)
        assert located(raised.value, __file__).location.line == function.__code__.co_firstlineno + 1


@pytest.mark.parametrize("variant", ["c", "fc", "qz"])
def test_loops_in_projections_and_other_orders(xp, variant):
    @jit
    @functor(variants=variant)
    def spin_matrix(u: Propagator, d: Propagator, w: Weights):
        return Project(np.einsum("iajb,kajb->ik", u, conj(d)), w)

    random = np.random.default_rng(2)
    u, d = random.integers(-3, 4, (2, 3, 1501, 4, 3, 4, 3, 2)) @ [1, 1j]
    w = random.integers(-3, 4, (70, 1501, 2)) @ [1, 1j]
    wanted = np.einsum("ms,tsik->tmik", w, np.einsum("tsiajb,tskajb->tsik", u, d.conj()))
    if variant == "qz":
        fields = [x.reshape(3, 1501, 144).swapaxes(1, 2).reshape(3, -1) for x in (u, d)]
    else:
        fields = [x.astype("complex64") for x in (u, d)]
    for is_reproducible in (False, True):
        got = spin_matrix(*map(xp, fields), xp(w), reproducible=is_reproducible)
        np.testing.assert_array_equal(xp.back(got), wanted)


def test_loops_that_write_views_in_several_passes_under_only_if(xp):
    @jit
    @functor(variants="d")
    def normalised_cube(live: Real, x: Site[In, 16, 16], y: Site[InOut, 16, 16]):
        only_if(live > 0)
        cube = (x + y) @ x @ x.T
        largest = Max(cube[0, 0])
        y[...] = cube / largest
        return largest

    x, y = np.random.default_rng(3).integers(-3, 4, (2, 3, 203, 16, 16)).astype(float)
    cube = (x.mT + y) @ x.mT @ x
    largest, written = cube[..., 0, 0].max(1), xp(y)
    got = normalised_cube([1, 0, 1], xp(x).swapaxes(2, 3), written, out=xp([7.0] * 3))
    assert xp.back(got).tolist() == [largest[0], 7, largest[2]]
    y[::2] = cube[::2] / largest[::2, None, None, None]
    np.testing.assert_array_equal(xp.back(written), y)
