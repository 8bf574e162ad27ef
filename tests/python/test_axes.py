"""Seeded random views, axes and broadcasts, against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mvreduce import (
    ArgMax,
    In,
    InOut,
    Mean,
    Real,
    Site,
    Sum,
    abs2,
    conj,
    functor,
    index,
    jit,
    only_if,
    ops,
    site_sum,
    sqrt,
)


@jit
@functor(variants="d")
def step(a: Real, x: In, y: InOut):
    only_if(a > -1)
    y += a * x
    return {"dot": Sum(x * y), "mean": Mean(y)}


@jit
@functor(variants="d")
def located(x: In):
    return {"at": ArgMax(x), "moment": Sum(index(x) * x)}


@jit
@functor(variants="d")
def centred(x: InOut):
    x -= Mean(x)
    return Sum(x * x)


@jit
@functor(variants="d")
def lengths(x: In):
    return Sum(sqrt(site_sum(x * x, 3)))


@jit
@functor(variants="z")
def turn(u: Site[In, 3, 2], y: Site[InOut, 2]):
    y[...] = y + conj(u).T @ (u @ y)
    return {"norm": Sum(np.sum(abs2(y))), "row": Sum(u[1])}


class View:
    """A random way to slice and transpose an array, such that it has this shape."""

    def __init__(self, random, shape, xp):
        self.order = random.permutation(len(shape))
        signs = [1] if xp.name.startswith("torch") else [1, 1, -1]
        steps = random.choice([1, 1, 1, 2], len(shape)) * random.choice(signs, len(shape))
        margins = random.integers(0, 2, len(shape))
        stored = np.array(shape, int)[np.argsort(self.order)]
        self.whole = tuple(stored * abs(steps) + 2 * margins)
        self.inner = tuple(slice(m, w - m) for m, w in zip(margins, self.whole, strict=True))
        self.steps = tuple(slice(None, None, int(step)) for step in steps)

    def of(self, array):
        part = array[self.inner][self.steps]
        order = [int(axis) for axis in self.order]
        return part.permute(order) if hasattr(part, "permute") else part.transpose(order)


def random_case(seed):
    random = np.random.default_rng(seed)
    shape = [int(n) for n in random.choice([1, 2, 3, 5, 8, 17], random.integers(1, 5))]
    shape[random.integers(len(shape))] = int(random.choice([4, 33, 70, 700]))
    axis = tuple(a for a in range(len(shape)) if random.random() < 0.5)
    return random, tuple(shape), axis


def as_rows(array, axis):
    """With the chosen axes last, and joined."""
    moved = np.moveaxis(array, axis, range(array.ndim - len(axis), array.ndim))
    return np.ascontiguousarray(moved).reshape(*moved.shape[: array.ndim - len(axis)], -1)


@pytest.mark.parametrize("seed", range(40))
def test_an_update_of_random_views_with_broadcasts(xp, seed):
    random, shape, axis = random_case(seed)
    thin = tuple(n if random.random() < 0.7 else 1 for n in shape)
    views = View(random, thin, xp), View(random, shape, xp)
    x, y = (random.normal(size=view.whole) for view in views)
    own_x, own_y = xp(x), xp(y)
    a = random.normal(size=as_rows(views[1].of(y), axis).shape[:-1])
    got = step(xp(a), views[0].of(own_x), views[1].of(own_y), axis=axis)

    is_live = a > -1
    views[1].of(y)[...] += np.expand_dims(a * is_live, axis) * views[0].of(x)
    assert_array_equal(xp.back(own_y), y)
    wanted = (views[0].of(x) * views[1].of(y)).sum(axis)
    assert_allclose(xp.back(got["dot"]), wanted * is_live, atol=1e-9)
    assert_allclose(xp.back(got["mean"]), views[1].of(y).mean(axis) * is_live, atol=1e-12)


@pytest.mark.parametrize("seed", range(40, 70))
def test_reproducible_bits_and_indices_are_those_of_contiguous_rows(xp, seed):
    random, shape, axis = random_case(seed)
    view = View(random, shape, xp)
    x = random.normal(size=view.whole)
    rows = as_rows(view.of(x), axis)
    for function in (ops.sum, centred):
        got = function(view.of(xp(x)), axis=axis, reproducible=True)
        assert_array_equal(xp.back(got), function(rows.copy(), reproducible=True))
    assert_allclose(xp.back(got), rows.var(-1) * rows.shape[-1], atol=1e-9)
    found = located(view.of(xp(x)), axis=axis)
    assert_array_equal(xp.back(found["at"]), rows.argmax(-1))
    assert_allclose(xp.back(found["moment"]), rows @ np.arange(rows.shape[-1]), atol=1e-6)


@pytest.mark.parametrize("seed", range(70, 90))
def test_sites_with_any_strides(xp, seed):
    random, shape, axis = random_case(seed)
    shape = tuple(min(n, 70) for n in shape[:3])
    axis = tuple(a for a in axis if a < len(shape))
    views = View(random, (*shape, 3, 2), xp), View(random, (*shape, 2), xp)
    u, y = (random.normal(size=(*v.whole, 2)) @ [1, 1j] for v in views)
    own_y = xp(y)
    got = turn(views[0].of(xp(u)), views[1].of(own_y), axis=axis)

    links, field = views[0].of(u), views[1].of(y)
    field += np.einsum("...ia,...ib,...b->...a", links.conj(), links, field)
    assert_allclose(xp.back(own_y), y, atol=1e-12)
    assert_allclose(xp.back(got["norm"]), (abs(field) ** 2).sum(-1).sum(axis), rtol=1e-12)
    assert_allclose(xp.back(got["row"]), links[..., 1, :].sum(axis), atol=1e-10)


def test_one_direction_of_a_field_by_time_slices(xp):
    random = np.random.default_rng(0)
    u = random.normal(size=(2, 40, 4, 3, 2)) + 0j
    y = xp(np.zeros((2, 40, 2), complex))
    got = turn(xp(u)[:, :, 1], y, runs={"length": 10, "slices": 4, "slice_step": 10})
    assert_allclose(xp.back(got["row"]), u[:, :, 1, 1].reshape(2, 4, 10, 2).sum(2), atol=1e-12)


def test_all_axes_lists_and_more_axes_than_a_kernel_takes(xp):
    x = np.random.default_rng(0).normal(size=(3,) * 10)
    inner = (slice(0, 2),) * 10
    assert_allclose(xp.back(ops.sum(xp(x)[inner], axis=(2, -1))), x[inner].sum((2, -1)), atol=1e-12)
    assert_allclose(xp.back(ops.sum(xp(x), axis=None)), x.sum(), atol=1e-9)
    parts = [xp(part) for part in x[0, 0, 0, 0, 0, 0]]
    assert_allclose(xp.back(ops.sum(parts, axis=None)), x[0, 0, 0, 0, 0, 0].sum((1, 2, 3)))
    assert_allclose(xp.back(ops.sum(parts, axis=1)), x[0, 0, 0, 0, 0, 0].sum(1))
    with pytest.raises(ValueError, match="over 8 axes"):
        ops.sum(xp(x)[inner], axis=None)


def test_empty_axes(xp):
    assert_array_equal(xp.back(ops.sum(xp(np.ones((4, 0, 3))), axis=(0, 1))), np.zeros(3))
    assert xp.back(ops.sum(xp(np.ones((4, 0, 3))), axis=0)).shape == (0, 3)


def test_site_sums_go_along_the_last_chosen_axis(xp):
    x = np.random.default_rng(0).normal(size=(5, 4, 14))
    wanted = np.linalg.norm(x[:, :, :12].reshape(5, 4, 4, 3), axis=-1).sum((0, 2))
    assert_allclose(xp.back(lengths(xp(x)[:, :, :12], axis=(0, 2))), wanted)
    with pytest.raises(ValueError, match="whole number of sites"):
        lengths(xp(x)[:3], axis=(0, 2))


def test_a_batch_of_fields_in_qudas_order(xp):
    x = np.random.default_rng(0).normal(size=(3, 20, 12, 7)) + 0j
    flat = xp(x.reshape(3, 20, -1))[:, ::2]
    got = ops.heavy_quark_residual(
        flat, xp(x.reshape(3, 20, -1)[:, ::2][:, ::-1]), axis=(0, 2), variant="qz"
    )
    side_by_side = x[:, ::2].transpose(1, 0, 3, 2).reshape(10, -1).copy()
    assert_allclose(xp.back(got), ops.heavy_quark_residual(side_by_side, side_by_side[::-1].copy()))


def test_a_scan_along_any_axis(xp):
    x = np.random.default_rng(0).normal(size=(4, 5, 6))
    for axis in (0, 1, -1):
        assert_allclose(xp.back(ops.scan_sum(xp(x), axis=axis)), x.cumsum(axis), atol=1e-12)


@pytest.mark.parametrize("align", [False, True])
def test_a_field_of_a_record_array(align):
    kind = np.dtype(
        [("tag", "i1"), ("x", "f8"), ("u", "c16", (3, 2)), ("y", "c16", 2)], align=align
    )
    records = np.zeros(100, kind)
    records["tag"], records["x"], records["u"], records["y"] = 7, np.arange(100), 1, 1j
    assert step(1.0, records["x"], records["x"])["mean"] == 99
    assert turn(records["u"], records["y"])["norm"] == 100 * 2 * 49
    assert_array_equal(records["tag"], 7)


@pytest.mark.parametrize("seed", range(5))
def test_views_of_one_array_are_refused_exactly_if_they_overlap(seed):
    random = np.random.default_rng(seed)
    memory = np.zeros(400)

    def view():
        strides = 8 * random.integers(1, 40, 3)
        return np.lib.stride_tricks.as_strided(memory[random.integers(60) :], (2, 3, 4), strides)

    for x, y in ((view(), view()) for _ in range(200)):
        places = np.add.reduce(np.indices(y.shape).T * y.strides, axis=-1)
        if np.shares_memory(x, y) or len(np.unique(places)) < y.size:
            with pytest.raises(ValueError, match=r"y is written|overlap"):
                step(1.0, x, y, axis=(0, 2))
        else:
            step(1.0, x, y, axis=(0, 2))


@pytest.mark.parametrize(
    ("axis", "error", "cause"),
    [
        (3, ValueError, "axis has 3, but the arrays have 3 axes"),
        ((0, -3), ValueError, "axis names axis 0 twice"),
        (1.0, TypeError, "axis needs whole numbers"),
    ],
)
def test_a_wrong_axis_is_named(axis, error, cause):
    with pytest.raises(error, match=cause):
        ops.sum(np.ones((2, 3, 4)), axis=axis)


def test_a_written_vector_does_not_broadcast_along_a_chosen_axis():
    with pytest.raises(ValueError, match="y is written, so its vectors of shape"):
        step(1.0, np.ones((2, 3)), np.ones((1, 3)), axis=(0, 1))


@pytest.mark.parametrize(
    ("shape", "order", "axis"),
    [
        ((70, 3, 59, 67), (3, 1, 0, 2), 1),
        ((517, 19, 521), (2, 1, 0), 1),
        ((131, 211, 300), (1, 0, 2), 2),
        ((3, 2003, 801), (0, 2, 1), (0, 1)),
    ],
)
def test_views_of_very_many_vectors(xp, shape, order, axis):
    """On a GPU, each of them has one thread or a few."""
    values = np.random.default_rng(0).integers(-9, 9, shape, "int8").astype("float32")
    given = xp(values)
    view = (given.permute if xp.name.startswith("torch") else given.transpose)(order)
    assert_array_equal(xp.back(ops.sum(view, axis=axis)), values.transpose(order).sum(axis))
