"""Functors that gather, and the tables of a lattice, against NumPy."""

import itertools
from typing import Annotated

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mvreduce import (
    FunctorError,
    Gathered,
    In,
    Index,
    InOut,
    Mean,
    Out,
    Project,
    Real,
    Site,
    Sum,
    Weights,
    functor,
    index,
    jit,
    only_if,
    ops,
    real,
)
from mvreduce.ir.variants import VARIANTS
from mvreduce.testing.memory import decode, encode, rounded


@functor(variants="z")
def laplace(mass: Real, near: Site[Index, 6], x: Gathered[3], y: Site[Out, 3]):
    only_if(mass >= 0)
    here = x[index(y)]
    y[...] = (6 + mass**2) * here - sum(x[near[k]] for k in range(6))
    return Sum(real(np.vdot(here, y)))


compiled = jit(laplace)


def random(*shape):
    return np.random.default_rng(shape).normal(size=(*shape, 2)) @ [1, 1j]


def table(sites, entries, end):
    return np.random.default_rng(sites).integers(-1, end, (sites, entries), np.int32)


def at(x, near):
    """Site -1 is zeros."""
    return np.concatenate([x, 0 * x[..., :1, :]], axis=-2)[..., near, :]


def wanted_of(mass, near, x):
    here = x[..., : len(near), :]
    y = (6 + np.square(mass))[..., None, None] * here - at(x, near).sum(-2)
    return y, (here.conj() * y).real


@pytest.mark.parametrize("sites", [1, 37, 5000])
def test_a_batch_shares_a_table_into_fields_with_a_halo(xp, sites):
    mass, near, x = np.array([0.5, -1, 2]), table(sites, 6, sites + 9), random(3, sites + 9, 3)
    wanted_y, terms = wanted_of(mass, near, x)
    wanted_y[1] = terms[1] = 0
    for as_given in (xp, lambda fields: list(map(xp, fields))):
        y = xp(np.zeros((3, sites, 3), complex))
        got = compiled(mass, xp(near), as_given(x), y)
        assert_allclose(xp.back(y), wanted_y, atol=1e-13)
        assert_allclose(xp.back(got), terms.sum((1, 2)))


def test_it_runs_as_numpy_and_has_the_same_bits_everywhere(xp):
    near, x = table(50, 6, 50), random(50, 3)
    y = np.zeros_like(x)
    assert_allclose(laplace(0.5, near, x, y), wanted_of(np.array(0.5), near, x)[1].sum())
    assert_allclose(y, wanted_of(np.array(0.5), near, x)[0])
    got = compiled(0.5, xp(near), xp(x), xp(y), reproducible=True)
    assert xp.back(got) == compiled(0.5, near, x, y, reproducible=True)


def test_index_counts_within_the_field_whatever_selects_the_sites(xp):
    near, x = table(60, 6, 60), random(4, 60, 3)
    wanted_y, terms = wanted_of(np.array(1.0), near, x)
    slices = {"length": 20, "slices": 3, "slice_step": 20, "joined": 2}
    for options, wanted in (
        ({"runs": slices}, terms.reshape(2, 2, 3, -1).sum((1, 3))),
        ({"offsets": [0, 45, 60]}, np.add.reduceat(terms.sum(-1), [0, 45], axis=1)),
    ):
        y = xp(np.zeros_like(x))
        assert_allclose(xp.back(compiled(1.0, xp(near), xp(x), y, **options)), wanted)
        assert_allclose(xp.back(y), wanted_y, atol=1e-13)
    padded, strided = xp(np.zeros((4, 6, 12, 3), complex)), xp(np.repeat(x, 2, -1))[..., ::2]
    got = compiled(1.0, xp(near.reshape(6, 10, 6)), strided, padded[:, :, 1:-1], axis=(1, 2))
    assert_allclose(xp.back(got), terms.sum((1, 2)))
    assert_allclose(xp.back(padded)[:, :, 1:-1].reshape(x.shape), wanted_y, atol=1e-13)


def test_two_hops_several_passes_and_projections(xp):
    @jit
    @functor(variants="d")
    def centred(
        near: Site[Index, 2], far: Annotated[Gathered[2], "i32"], x: Gathered, y: Site[Out]
    ):
        values = x[far[near[0], 1]] + np.sum(x[near])
        y[...] = values - Mean(values)

    @jit
    @functor(variants="z")
    def projected(near: Site[Index], x: Gathered[2], w: Weights):
        return Project(x[near], w)

    near, x, y = table(300, 2, 300), random(300, 2), xp(np.zeros(300))
    centred(xp(near), xp(near), xp(x[:, 0].real), y)
    values = (at(x, at(near, near[:, 0])[:, 1]) + at(x, near).sum(1))[:, 0].real
    assert_allclose(xp.back(y), values - values.mean(), atol=1e-13)
    got = projected(xp(near[:, 0]), xp(x), xp(random(5, 300)))
    assert_allclose(xp.back(got), random(5, 300) @ at(x, near[:, 0]))


@pytest.mark.parametrize("variant", ["c", "ch", "qz", "qsc", "qh"])
def test_a_field_in_any_storage_and_order(xp, variant):
    size = 3 if variant == "qsc" else 12

    @jit
    @functor(variants="z")
    def pick(near: Site[Index], x: Annotated[Gathered[size], variant], y: Site[Out, size]):
        y[...] = x[near]

    format, near, x = VARIANTS[variant].format, table(100, 1, 40)[:, 0], random(40 * size)
    parts = {"ch": np.float16, "qh": np.int16}.get(variant, format.storage.dtype)
    field = encode(format, x).view(parts)
    y = xp(np.zeros((100, size), complex))
    pick(xp(near), xp(field.reshape(40, size) if variant == "c" else field), y)
    assert_array_equal(xp.back(y), at(rounded(format, x).reshape(40, size), near))


@pytest.mark.parametrize("gives_sum", [False, True])
def test_a_batch_in_fixed_point_is_updated_in_place_from_shared_links(xp, gives_sum):
    """Half of each site keeps its value, and is rounded again with the other half."""

    @jit
    @functor(variants="qh")
    def step(
        near: Site[Index], links: Annotated[Gathered[12], "qc"], x: Gathered[12], y: Site[InOut, 12]
    ):
        y[:6] += (links[near] * x[near])[6:]
        return Sum(real(y[0])) if gives_sum else None

    fixed, single = VARIANTS["qh"].format, VARIANTS["qc"].format
    near, links, (x, y) = table(200, 1, 200)[:, 0], random(2400), random(2, 5, 2400)
    field, other = (xp(encode(fixed, each).view(np.int16)) for each in (y, x))
    total = step(xp(near), xp(encode(single, links).view(np.complex64)), other, field)

    x, y = (rounded(fixed, each).reshape(5, 200, 12) for each in (x, y))
    y[..., :6] += at(links.reshape(200, 12) * x, near)[..., 6:]
    got = decode(fixed, xp.back(field).view(np.uint8), 2400).reshape(y.shape)
    assert (abs(got - y) <= abs(y).max(-1, keepdims=True) / 32767).all()
    if gives_sum:
        assert_allclose(xp.back(total), got[..., 0].real.sum(-1), atol=1e-4)


@pytest.mark.parametrize("wrong", [-2, 10])
def test_a_site_outside_the_field_is_an_error(xp, wrong):
    near, y = table(10, 6, 10), xp(np.ones((10, 3), complex))
    near[7, 2] = wrong
    if xp.on_gpu:
        assert np.isnan(xp.back(compiled(1.0, xp(near), xp(random(10, 3)), y)))
        with pytest.raises(RuntimeError, match=f"gathered at site {wrong}, which is outside it"):
            ops.sum(y)
        return
    with pytest.raises(ValueError, match=f"x has 10 sites, but is gathered at site {wrong}"):
        compiled(1.0, xp(near), xp(random(10, 3)), y)
    assert_array_equal(xp.back(y), 1)


def test_wrong_tables_and_writing_what_is_gathered_are_refused():
    near, x = table(10, 6, 10), random(10, 3)
    with pytest.raises(TypeError, match="near is int64, but must be int32"):
        compiled(1.0, near.astype(int), x, x.copy())
    with pytest.raises(ValueError, match=r"near has shape \(10, 5\)"):
        compiled(1.0, near[:, :5], x, x.copy())
    for gathered in (x, x[::-1]):
        with pytest.raises(ValueError, match="y is written, but overlaps x"):
            compiled(1.0, near, gathered, x)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (lambda near, x, y: x[y[0]], "must be an integer"),
        (lambda near, x, y: x[Sum(near)], "depends on a reduction"),
        (lambda near, x, y: x + y, "take a site of it"),
        (lambda near, x, y: x[:], "its first index is a site's number"),
        (lambda near, x, y: x[near].__setitem__(0, 1), "cannot be written"),
    ],
)
def test_mistakes_in_the_definition_are_named(body, cause):
    def mistaken(near: Site[Index], x: Gathered[2], y: Site[InOut, 2]):
        y[...] = body(near, x, y)

    with pytest.raises(FunctorError, match=cause):
        functor(mistaken)


@pytest.mark.parametrize("seed", range(4))
def test_random_stencils_on_random_tables(xp, seed):
    generator = np.random.default_rng(seed)
    hops, rows, columns = generator.integers(1, 5, 3).tolist()
    terms = generator.integers(0, [hops, hops, rows, columns], (6, 4)).tolist()

    @functor(variants="d")
    def stencil(
        near: Site[Index, hops], x: Gathered[rows, columns], w: Site[In], y: Site[InOut, columns]
    ):
        for i, j, row, column in terms:
            y += w * x[near[i]][row] * x[near[j], :, column].sum()
        return Sum(y * y)

    near, x = table(70, hops, 33), generator.normal(size=(33, rows, columns))
    w, y = generator.normal(size=70), generator.normal(size=(70, columns))
    own_y = xp(y)
    got = jit(stencil)(xp(near), xp(x), xp(w), own_y)
    sites = np.concatenate([x, 0 * x[:1]])[near]
    for i, j, row, column in terms:
        y += (w * sites[:, j, :, column].sum(-1))[:, None] * sites[:, i, row]
    assert_allclose(xp.back(own_y), y, atol=1e-12)
    assert_allclose(xp.back(got), (y * y).sum(0))


def test_the_table_of_a_whole_lattice(xp):
    sites = np.arange(60).reshape(5, 4, 3)
    got = xp.back(ops.neighbours((3, 4, 5), like=xp(np.ones(1))))
    wanted = [np.roll(sites, -step, 2 - axis).ravel() for step in (1, -1) for axis in range(3)]
    assert got.dtype == np.int32
    assert_array_equal(got, np.transpose(wanted))
    far = ops.neighbours((3, 4, 5), [(7, -2, 0)], open=[1]).reshape(sites.shape)
    assert_array_equal(far[:, 2:], np.roll(sites, -7, 2)[:, :2])
    assert_array_equal(far[:, :2], -1)


@pytest.mark.parametrize("parity", [None, 0, 1])
def test_a_halo_follows_the_lattice_with_its_faces_first(parity):
    def box(xs, ys):
        return [(x, y) for y in ys for x in xs]

    xs, ys = (range(3), [-1], [3]), (range(4), [-2, -1], [4, 5])
    order = [(0, 0), (1, 0), (2, 0), (0, 1), (0, 2), (1, 1), (2, 1), (1, 2), (2, 2)]
    sites = [site for i, j in order for site in box(xs[i], ys[j])]
    hops = list(itertools.product((-1, 0, 1), (-2, 1)))

    def number(site):
        return [s for s in sites if parity is None or (sum(s) - sum(site)) % 2 == 0].index(site)

    own = [s for s in sites[:12] if parity in (None, sum(s) % 2)]
    wanted = [[number((x + i, y + j)) for i, j in hops] for x, y in own]
    assert_array_equal(ops.neighbours((3, 4), hops, halo=(1, 2), parity=parity), wanted)


def test_a_table_that_cannot_be_made_is_refused():
    with pytest.raises(ValueError, match="axis 0 is periodic and has an odd extent"):
        ops.neighbours((3, 4), parity=0)
    with pytest.raises(ValueError, match="a hop of 2 along axis 1 passes the halo of 1"):
        ops.neighbours((4, 4), [(0, 2)], halo=(0, 1))


def test_a_batch_on_a_lattice_that_is_taken_in_strips(xp):
    """On a GPU, a block also has several of these vectors, and its last warp none."""

    @jit
    @functor(variants="d")
    def hop(live: Real, near: Site[Index, 4], x: Gathered[48], y: Site[Out]):
        only_if(live > 0)
        y[...] = sum(x[near[k], k] for k in range(4))
        return {"all": Sum(y), "ends": Sum(x[near[1], ::47])}

    near = ops.neighbours((4099, 65))
    x = np.random.default_rng(0).integers(-9, 9, (7, len(near), 48), "int8").astype(float)
    live, y = np.array([1, 1, 0, 1, 1, 1, 1]), xp(np.zeros(x.shape[:2]))
    out = {"all": xp(np.zeros(7)), "ends": xp(np.zeros((7, 2)))}
    hop(live.tolist(), xp(near), xp(x), y, out=out)
    wanted = live[:, None] * sum(x[:, near[:, k], k] for k in range(4))
    assert_array_equal(xp.back(y), wanted)
    assert_array_equal(xp.back(out["all"]), wanted.sum(1))
    assert_array_equal(xp.back(out["ends"]), live[:, None] * x[..., ::47].sum(1))


def test_products_are_fused_alike_on_both_back_ends(xp):
    @jit
    @functor(variants="d")
    def product(near: Site[Index], x: Gathered[2], y: Site[In, 2], z: Site[Out]):
        z[...] = x[near] @ y

    z, nearly_one = xp(np.zeros(1)), 1 + 2.0**-30
    x, y = xp([[1, nearly_one]]), xp([[-1 - 2.0**-29, nearly_one]])
    product(xp(np.zeros(1, "int32")), x, y, z)
    assert xp.back(z).tolist() == [2.0**-60]
