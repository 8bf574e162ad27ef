"""Tensors under torch.compile and torch.vmap, and the functional form on every mutable library."""

import itertools
import runpy
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from mvreduce import ops

SHARED = runpy.run_path(str(Path(__file__).with_name("traced_cases.py")))


@pytest.fixture
def torch(backend):
    module = pytest.importorskip("torch")
    module.compiler.reset()
    module.there = lambda array: module.tensor(np.array(array), device=backend)
    return module


def compiled(torch, function):
    """Inductor takes seconds for each graph, so most tests stop before it."""
    return torch.compile(function, fullgraph=True, backend="aot_eager")


@pytest.mark.parametrize("case", SHARED["CASES"])
def test_compiled_and_under_vmap(torch, case):
    function, reference, *arrays = SHARED["CASES"][case]
    given = list(map(torch.there, arrays))
    assert_array_equal(compiled(torch, function)(*given).cpu(), reference(*arrays))
    for own, array in zip(given, arrays, strict=True):
        assert_array_equal(own.cpu(), array)
    for mapped in {(0,), (len(arrays) - 1,), tuple(range(len(arrays)))}:
        sets, stacked = SHARED["stacks"](arrays, mapped)
        axes = tuple(0 if i in mapped else None for i in range(len(arrays)))
        got = torch.vmap(function, axes)(*map(torch.there, stacked))
        assert_array_equal(got.cpu(), [reference(*each) for each in sets])


def test_another_thread_may_import_during_the_trace(torch):
    has_traced = threading.Event()

    def keep_importing():
        for number in itertools.count():
            sys.modules[f"passing_{number}"] = runpy
            is_over = has_traced.wait(1e-4)
            sys.modules.pop(f"passing_{number // 2}", None)
            if is_over:
                return [sys.modules.pop(f"passing_{k}", None) for k in range(number + 1)]

    with ThreadPoolExecutor(1) as pool:
        pool.submit(keep_importing)
        try:
            assert compiled(torch, lambda x: ops.sum(2 * x))(torch.there([1.0, 2])) == 6
        finally:
            has_traced.set()


def test_writing_in_place(torch):
    def steps(a, x, y, sums):
        ops.axpy(a, x, y[::2])
        return ops.sum(y, out=sums)

    mapped = torch.vmap(steps, (None, 1, 0, 0))
    for function in (mapped, compiled(torch, mapped)):
        y, sums = torch.there(np.ones((2, 4), complex)), torch.there(np.zeros(2, complex))
        function(1j, torch.there([[1, 2], [3, 4 + 0j]]), y, sums)
        assert y.tolist() == [[1 + 1j, 1, 1 + 3j, 1], [1 + 2j, 1, 1 + 4j, 1]]
        assert sums.tolist() == [4 + 4j, 4 + 6j]


def test_numbers_and_lengths_that_change(torch):
    scaled = compiled(torch, lambda a, x: ops.scale.functional(a, x)["x"])
    for turn in range(12):
        a, x = 0.1 * turn, np.arange(2.0 + turn % 3)
        assert_array_equal(scaled(a, torch.there(x)).cpu(), a * x)


@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_inductor_on_complex_tensors(torch, backend, mode):
    if backend == "cpu" and mode != "default":
        pytest.skip("that mode is for CUDA graphs")
    diagonal = torch.there(np.tile([1, 2, 4, 8], 25).astype("float32"))

    @torch.compile(fullgraph=True, mode=mode)
    def two_steps(rr, p, x, r):
        ops.cg_step(rr, 0, p, diagonal * p, x, r, out=rr)
        new = ops.cg_step.functional(rr, 0, p, diagonal * p, x, r)
        return new["rr"], new["p"], new["x"], new["r"]

    for _ in range(3):
        b = torch.there(np.full((3, 100), 1j, "complex64"))
        state = ops.norm2(b), b.clone(), 0 * b, b.clone()
        for _ in range(2):
            state = [tensor.clone() for tensor in two_steps(*state)]
        np.testing.assert_allclose(state[2].cpu(), (b / diagonal).cpu(), rtol=1e-4)


@pytest.mark.parametrize(
    ("setting", "unit"), [("enable_grad", 1j), ("inference_mode", 1j), ("enable_grad", 1.0)]
)
def test_inductor_leaves_the_arguments_of_the_functional_form(torch, setting, unit):
    @torch.compile(fullgraph=True)
    def both(x, y):
        new = ops.axpy.functional(2, x, y)["y"]
        ops.scale(3, x[::2])
        return new, ops.axpy.functional(1, x, new)["y"]

    with getattr(torch, setting)():
        x, y = torch.there(unit * np.array([1, 2, 3])), torch.there(unit * np.array([3, 4, 0]))
        got = [(tensor / unit).tolist() for tensor in (*both(x, y), x, y)]
    assert got == [[5, 8, 6], [8, 10, 15], [3, 2, 9], [3, 4, 0]]


def test_gradients_are_refused(torch):
    x = torch.there([1.0, 2])
    for attempt in [
        lambda: compiled(torch, ops.norm2)(x.clone().requires_grad_()),
        lambda: torch.func.grad(ops.norm2)(x),
        lambda: torch.func.jvp(ops.norm2, (x,), (x,)),
    ]:
        with pytest.raises(Exception, match="norm2: an argument requires gradients"):
            attempt()


def test_the_manuals_torch_recipes(project):
    pytest.importorskip("torch")
    page = "docs/compiled.md"
    recipes = [text for text in project.snippets(page, "python") if "jax" not in text]
    done = project.python("".join(recipes))
    assert done.stdout == project.snippets(page, "text")[1], done.stderr


def test_the_torch_example(project, backend):
    pytest.importorskip("torch")
    script = (project.root / "examples/python/batched_cg.py").read_text()
    done = project.python(script, "torch" + "-cuda" * (backend == "cuda"), "--compile")
    assert done.stdout.count(", converged") == 4, done.stderr
