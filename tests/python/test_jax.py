"""JAX's arrays, in eager calls and under its transformations."""

import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from mvreduce import ops

SHARED = runpy.run_path(str(Path(__file__).with_name("traced_cases.py")))


@pytest.fixture
def x64(jax):
    with jax.enable_x64(True):
        yield jax


@pytest.mark.parametrize("case", SHARED["CASES"])
def test_eagerly_under_jit_and_under_vmap(x64, case):
    function, reference, *arrays = SHARED["CASES"][case]
    given = [x64.numpy.asarray(array) for array in arrays]
    assert_array_equal(function(*given), reference(*arrays))
    assert_array_equal(x64.jit(function)(*given), reference(*arrays))
    for own, array in zip(given, arrays, strict=True):
        assert_array_equal(own, array)
    for mapped in {(0,), (len(arrays) - 1,), tuple(range(len(arrays)))}:
        sets, stacked = SHARED["stacks"](arrays, mapped)
        axes = [0 if i in mapped else None for i in range(len(arrays))]
        got = x64.jit(x64.vmap(function, axes))(*stacked)
        assert_array_equal(got, [reference(*each) for each in sets])


def test_vmap_makes_one_call(x64):
    x = x64.numpy.ones((2, 3, 4, 5))
    twice = x64.vmap(x64.vmap(lambda x, a: ops.axpy.functional(a, x[0], x)["y"], (1, 0)), (0, None))
    text = x64.jit(twice).lower(x, np.arange(4.0)).as_text()
    assert text.count("custom_call @mvreduce") == 1
    assert "while" not in text
    assert_array_equal(twice(x, np.arange(4.0))[1, :, 2, 3], [1, 2, 3, 4])


@pytest.mark.parametrize("has_x64", [True, False])
def test_a_loop_updates_its_vectors_in_place(jax, has_x64):
    diagonal = np.tile([1, 2, 4, 8], 250).astype("float32")

    def step(state):
        rr, p, x, r = state
        new = ops.cg_step.functional(rr, 1e-8, p, diagonal * p, x, r)
        return new["rr"], new["p"], new["x"], new["r"]

    def solve(b):
        start = ops.norm2(b), b, 0 * b, b
        return jax.lax.while_loop(lambda state: state[0].max() > 1e-8, step, start)[2]

    def four_steps(b):
        start = ops.norm2(b), b, 0 * b, b
        return jax.lax.scan(lambda state, _: (step(state), None), start, length=4)[0][2]

    with jax.enable_x64(has_x64):
        b = jax.numpy.ones((3, 1000), "complex64")
        for function in (jax.jit(solve), four_steps, jax.vmap(jax.jit(four_steps))):
            np.testing.assert_allclose(function(b), b / diagonal, rtol=1e-4)
        program = jax.jit(solve).lower(b).compile().as_text()
    [body] = [part for part in program.split("\n\n") if "output_to_operand_aliasing" in part]
    assert not [line for line in body.splitlines() if " copy(" in line and "[3,1000]" in line]


def test_out_gives_the_values_that_only_if_keeps(jax):
    p = jax.numpy.ones((2, 3))
    step = jax.jit(lambda rr, out: ops.cg_step.functional(rr, 2, p, p, p, p, out={"rr": out})["rr"])
    assert step(jax.numpy.array([3.0, 1]), jax.numpy.array([5.0, 6])).tolist() == [0, 6]


def test_the_manuals_recipes(project):
    page = "docs/compiled.md"
    recipes = [text for text in project.snippets(page, "python") if "torch" not in text]
    pytest.importorskip("jax")
    flags = "--xla_force_host_platform_device_count=2"
    done = project.python("".join(recipes), XLA_FLAGS=flags, JAX_PLATFORMS="cpu")
    assert done.stdout == project.snippets(page, "text")[0], done.stderr


def test_mistakes(x64):
    x = x64.numpy.ones((2, 3))
    for function, error, cause in [
        (lambda x: ops.axpy(1, x, x), ValueError, "y would be written.* call axpy.functional"),
        (lambda x: ops.dotc(x, x[:, 1:]), ValueError, "y has vectors of length 2, but x has 3"),
        (ops.dotc, TypeError, "y is missing"),
        (lambda x: ops.sum(x, ranks=1), TypeError, "ranks is not for"),
        (lambda x: ops.sum(x.astype("float8_e5m2")), TypeError, "x is float8_e5m2"),
        (x64.grad(lambda x: ops.norm2(x)[0]), TypeError, "norm2: mvreduce computes no gradients"),
    ]:
        with pytest.raises(error, match=cause):
            x64.jit(function)(x)
    held = x64.grad(lambda x: (x * ops.norm2(x64.lax.stop_gradient(x))[0]).sum())
    assert_array_equal(held(x), np.full((2, 3), 3))


def test_wrong_offsets_fail_when_the_program_runs(x64, backend):
    if backend == "cuda":
        pytest.skip("a kernel's fault is raised by the next call on its stream")
    cut = x64.jit(lambda x, offsets: ops.sum(x, offsets=offsets))
    with pytest.raises(Exception, match="offsets"):
        cut(x64.numpy.ones(4), np.array([0, 5])).block_until_ready()
    assert cut(x64.numpy.ones(4), np.array([1, 4])).tolist() == [3]


def test_many_calls_from_four_threads(jax):
    x = jax.numpy.ones((2, 100))
    step = jax.jit(lambda y: ops.axpy.functional(1, x, y)["y"])

    def count_from(start):
        y = start * x
        for _ in range(2500):
            y = step(y)
        return set(y.ravel().tolist())

    def pages_in_use():
        return int(Path("/proc/self/statm").read_text().split()[1])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count_from, range(4)))
        before = pages_in_use()
        assert list(pool.map(count_from, range(4))) == [{2500 + start} for start in range(4)]
    assert pages_in_use() - before < 1000


def test_jax_arrays_are_inputs(jax, backend):
    values = np.arange(6.0).reshape(2, 3)
    with jax.enable_x64(True):
        x = jax.numpy.asarray(values)
        for got, wanted in [
            (ops.dotc(x, 2 * x), [10, 100]),
            (ops.block_dotc(x, x[:1]), [[5], [14]]),
            (ops.scan_sum(x), values.cumsum(1)),
        ]:
            assert got.devices() == x.devices()
            assert_array_equal(got, wanted)
        with pytest.raises(ValueError, match="y would be written, but is read-only"):
            ops.axpy(1, x, x)

        y = (pytest.importorskip("cupy") if backend == "cuda" else np).zeros(values.shape)
        ops.axpy([2, x[0, 2]], x, y)
        assert y.tolist() == (2 * values).tolist()


def test_a_result_keeps_its_64_bits_where_jax_has_them_off(jax):
    with jax.enable_x64(False):
        x = jax.numpy.full((1, 4), 2.0**127)
        assert (ops.sum(x) * 1).tolist() == [2.0**129]
        assert (ops.block_products(x, x * 2.0**-126) * 1).tolist() == [[2.0**130]]
        assert (ops.sum(jax.numpy.full(4, 2**30)) * 1).tolist() == 2**32
        assert ops.scan_sum(x * 0).devices() == x.devices()


def test_a_traced_integer_never_wraps(jax):
    with jax.enable_x64(False):
        x = jax.numpy.array([2**30, 2**30 + 1, 5])
        assert [jax.jit(f)(x).tolist() for f in (ops.argmax, ops.max)] == [1, 2**30 + 1]
        for attempt in [
            lambda: jax.jit(ops.sum)(x),
            jax.jit(lambda: ops.sum(x)),
            lambda: jax.jit(ops.max)(x.astype("uint32")),
        ]:
            with pytest.raises(TypeError, match=r"may need 64 bits.* jax_enable_x64"):
                attempt()
