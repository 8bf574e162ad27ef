"""Calls on the arrays of each library, against NumPy."""

import inspect
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mvreduce import (
    In,
    InOut,
    Order,
    Project,
    Scalar,
    Site,
    Sum,
    Variant,
    Weights,
    conj,
    functor,
    index,
    jit,
    only_if,
    ops,
    scan,
    where,
)
from mvreduce.ir.variants import VARIANTS
from mvreduce.testing.memory import encode, rounded


def random(*shape):
    parts = np.random.default_rng(shape).normal(size=(2, *shape))
    return parts[0] + 1j * parts[1]


def dots(x, y):
    return (x.conj() * y).sum(-1)


def close(xp, got, wanted):
    got = xp.back(got)
    assert got.shape == np.shape(wanted)
    assert_allclose(got, wanted, rtol=1e-11, atol=1e-11)


@jit
@functor(variants="z")
def moment(a: Scalar, x: In, y: InOut):
    """It depends on the order of the elements, and on which vector has which coefficient."""
    y += a * index(x) * x
    return {"dot": Sum(conj(x) * y), "last": Sum(where(index(x) == 2, x, 0))}


VIEWS = {
    "whole": lambda a: a,
    "one vector": lambda a: a[1, 2],
    "strided": lambda a: a[::2, :, 1::3],
    "uneven batch": lambda a: a[:, :3],
    "interleaved": lambda a: a[0].T,
    "transposed batch": lambda a: a.swapaxes(0, 1),
    "reversed": lambda a: a[::-1, ::-1, ::-2],
    "no vectors": lambda a: a[:0],
    "no elements": lambda a: a[..., :0],
    "list": lambda a: [a[2, 1], a[0, 0], a[1, 3]],
    "list of batches": lambda a: [a[2], a[0]],
}


@pytest.mark.parametrize("name", VIEWS)
def test_views_and_lists_are_used_in_place(xp, name):
    if name == "reversed" and "torch" in xp.name:
        pytest.skip("PyTorch has no negative strides")
    view, x, y = VIEWS[name], random(3, 4, 50), random(2, 3, 4, 50)[1]
    own_x, own_y = xp(x), xp(y)
    a = random(7, *np.shape(view(x))[:-1])[0]
    results = moment(xp(a), view(own_x), view(own_y))
    changed = view(np.arange(y.size).reshape(y.shape))
    x = np.array(view(x))
    y.flat[np.array(changed)] += a[..., None] * np.arange(x.shape[-1]) * x
    close(xp, own_y, y)
    close(xp, results["dot"], dots(x, np.array(view(y))))
    close(xp, results["last"], x[..., 2:3].sum(-1))


@pytest.mark.parametrize(
    "a",
    [
        2,
        0.5,
        1j,
        np.float32(0.25),
        np.complex64(2j),
        [1, 2.5, 3j, 4],
        random(4),
        random(3, 1),
        random(3, 4).real,
    ],
)
def test_coefficients_and_read_vectors_broadcast(xp, a):
    x, y = random(4, 9), random(3, 4, 9)
    for own_a in [a, xp(a)] if isinstance(a, np.ndarray) else [a]:
        own_y = xp(y)
        moment(own_a, [xp(row) for row in x], y=own_y)
        close(xp, own_y, y + np.asarray(a)[..., None] * np.arange(9) * x)
    close(xp, ops.dotc(xp(x[0]), xp(y)), dots(x[0], y))


def test_results_go_to_out(xp):
    x, out = random(3, 20), xp(np.zeros(3, complex))
    assert ops.dotc(xp(x), xp(x), out=out) is out
    close(xp, out, dots(x, x))
    results = moment(0, xp(x), xp(x), out={"last": out})
    assert results["last"] is out
    close(xp, out, x[:, 2])


def test_a_vector_that_fails_only_if_keeps_its_values(xp):
    @functor(variants="d")
    def settle(level: Scalar, x: InOut):
        only_if(level > 1)
        x *= 2
        return {"level": Sum(x), "fresh": Sum(x)}

    level, x = xp([0.5, 3.0]), xp([[1.0, 2.0], [3.0, 4.0]])
    results = jit(settle)(level, x)
    for got, wanted in zip(
        [x, level, *results.values()], [[[1, 2], [6, 8]], [0.5, 3], [0.5, 14], [0, 14]], strict=True
    ):
        close(xp, got, wanted)


def test_a_functor_without_vectors_runs_where_its_arrays_are(xp):
    @functor
    def ratio(a: Scalar, b: Scalar):
        return a / b

    close(xp, jit(ratio)(xp([1.0, 2.0]), 4), [0.25, 0.5])
    assert jit(ratio)(1j, [1, 2]).tolist() == [1j, 0.5j]


@pytest.mark.parametrize("dtype", ["float16", "float32", "int32"])
def test_the_dtype_chooses_the_variant(xp, dtype):
    total = xp.back(ops.sum(xp(np.full((2, 3000), 100, dtype))))
    assert total.tolist() == [300000] * 2
    assert total.dtype == ("int64" if "int" in dtype else "float64")


def test_a_variant_can_be_named(xp):
    qh, x = VARIANTS["qh"].format, random(2, 48)
    stored = xp(encode(qh, x).view("int16"))
    assert_allclose(
        xp.back(ops.norm2(stored, variant="qh")), dots(*[rounded(qh, x)] * 2).real, rtol=1e-5
    )

    grid = Variant("grid", "complex double", Order(site=3, group=4))
    y = xp(np.zeros_like(x))
    moment(1, xp(encode(grid.format, x).view(complex)), y, variant=grid)
    close(xp, y, encode(grid.format, np.arange(48) * x).view(complex))


@jit
@functor(variants="z", all_pairs=True)
def overlap(x: Site[In, 2, 3], y: Site[In, 2, 3], phases: Weights):
    return Project((conj(x) * y).sum(), phases)


def test_sites_weights_runs_and_pairs(xp):
    x, y = random(2, 4, 8, 2, 3), random(3, 4, 8, 2, 3)
    phases = ops.momentum_phases((2, 2, 2), [(0, 0, 0), (1, 0, 1), (0, 1, 0)], like=xp(x))
    at = np.arange(8)
    close(xp, phases, (-1.0) ** np.array([0 * at, at + at // 4, at // 2]))
    wanted = np.einsum("itsab,jtsab,ps->ijtp", x.conj(), y, xp.back(phases))
    close(xp, overlap(xp(x)[:, None], xp(y), phases), wanted)

    fields = [xp(field.reshape(-1, 32, 2, 3)) for field in (x, y)]
    runs = {"length": 8, "slices": 4, "slice_step": 8}
    close(xp, overlap.block(*fields, phases, runs=runs), wanted)
    close(xp, overlap(fields[0], fields[1][:2], phases, runs=runs), wanted[[0, 1], [0, 1]])


@pytest.mark.parametrize("name", VIEWS)
def test_scans(xp, name):
    if name == "reversed" and "torch" in xp.name:
        pytest.skip("PyTorch has no negative strides")
    x = random(3, 4, 50)
    close(xp, ops.scan_sum(VIEWS[name](xp(x))), np.cumsum(VIEWS[name](x), -1))


def test_a_scan_of_ones_own_in_place(xp):
    @scan(identity=0, variants="i64")
    def latest(so_far, x):
        return where(x != 0, x, so_far)

    x = xp([0, 3, 0, 5, 0])
    assert jit(latest)(x, out=x, backward=True, exclusive=True) is x
    assert_array_equal(xp.back(x), [3, 5, 5, 0, 0])


@pytest.mark.parametrize("reproducible", [False, True])
def test_block_forms(xp, reproducible):
    x, y, a = random(2, 5, 40), random(2, 3, 40), random(2, 5, 3)
    mode = {"reproducible": reproducible}
    products = x.conj() @ y.swapaxes(1, 2)
    close(xp, ops.block_dotc(list(xp(x[0])), xp(y[0]), **mode), products[0])
    close(xp, ops.block_products(xp(x[0]), xp(y), **mode), x[0].conj() @ y.swapaxes(1, 2))
    for out in (xp(0 * a), xp(0 * a.swapaxes(1, 2)).swapaxes(1, 2)):
        assert ops.block_products(list(xp(x)), xp(y), out=out, **mode) is out
        close(xp, out, products)

    for own_a in (a, xp(a), xp(a.swapaxes(1, 2)).swapaxes(1, 2), xp(a[0]), a[:1]):
        own_y, factors = xp(y), a if len(own_a) == 2 else a[:1]
        ops.block_update(2, xp(x), own_a, 1j, own_y, **mode)
        close(xp, own_y, 2 * factors.swapaxes(1, 2) @ x + 1j * y)
    own_y = xp(y[0])
    ops.block_axpy(a[0], xp(x[0].astype("complex64")), own_y, **mode)
    close(xp, own_y, y[0] + a[0].T @ x[0].astype("complex64"))

    own_y, left = xp(y[:, 0]), y[:, 0] - (a[:, None, :, 0] @ x)[:, 0]
    sums = ops.gram_schmidt(xp(x), xp(a)[..., 0], own_y, **mode)
    close(xp, own_y, left)
    close(xp, sums, np.c_[dots(x, left[:, None]), dots(left, left)])


def test_functions_describe_themselves(project):
    assert str(inspect.signature(ops.cg_update)).startswith("(alpha, p, ap, x, r")
    assert ops.cg_update.__doc__.startswith("One conjugate-gradient step")
    stub = (project.root / "generator/mvreduce/ops.pyi").read_text()
    assert stub == project.succeed(sys.executable, project.root / "packaging/write_stub.py")
    assert all(f"def {name}(" in stub or f"as {name}\n" in stub for name in dir(ops))
    assert all(callable(getattr(ops, name)) for name in dir(ops))
    assert not hasattr(ops, "block_norm2")


@pytest.mark.parametrize("vectors", [17, 24, 25, 32])
def test_many_small_gram_matrices(xp, vectors):
    x = np.random.default_rng(0).integers(-3, 4, (5, vectors, 1538, 2)) @ [1, 1j]
    for values in (x.astype("complex64"), x.real):
        given = xp(values)
        assert_array_equal(xp.back(ops.block_products(given, given)), values.conj() @ values.mT)


def test_the_block_forms_take_halves_against_floats_and_a_variant(xp):
    x, y = np.arange(12, dtype="float16").reshape(3, 4), np.ones((2, 4), "float32")
    written = xp(y)
    ops.block_axpy(xp(np.ones((3, 2))), xp(x), written, variant="s")
    assert_array_equal(xp.back(written), y + x.sum(0))
    assert_array_equal(xp.back(ops.block_products(xp(x), xp(y))), x @ y.T)

    # Only a product in double keeps the last bit.
    near_one = xp(np.full((1, 1), 1 + 2.0**-20, "float32"))
    squares = [ops.block_products(near_one, near_one, variant=v).item() for v in ("s", "fs")]
    assert squares == [1 + 2.0**-19 + 2.0**-40, 1 + 2.0**-19 + 2.0**-40 * xp.on_gpu]
    for variant, cause in [("d", "y is float32, but that variant has float64"), ("qh", "unlike")]:
        with pytest.raises(TypeError, match=cause):
            ops.block_products(xp(x), xp(y), variant=variant)
