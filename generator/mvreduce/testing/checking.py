"""Compares a compiled functor with its meaning, over shapes, layouts and repeated vectors."""

from __future__ import annotations

import copy
import functools
import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pytest

from ..instance import Instance, Vector
from ..loading import load
from ..variants import VARIANTS
from .library import Array, Layout, Library, UnavailableError
from .meaning import evaluate

# Sites x vectors: nothing, part of a warp, a warp, a block, and many blocks with a ragged end.
_SHAPES = ((0, 2), (1, 3), (7, 70), (64, 5), (1024, 2), (5003, 3), (20000, 1))
_BLOCKS = ((0, 2, 3), (9, 35, 18), (300, 4, 4), (20001, 3, 5))  # n, m, k
_MOST_PAIRS = 21

_load = functools.cache(load)
_open = functools.cache(Library)


def open_library(path: str, backend: str) -> Library:
    """Skips the test where there is no GPU, unless MVREDUCE_REQUIRE_GPU is 1."""
    try:
        return _open(path, backend)
    except UnavailableError as error:
        if os.environ.get("MVREDUCE_REQUIRE_GPU") == "1":
            raise
        pytest.skip(f"no GPU: {error}")


def check(source: Path, name: str, variant: str, backend: str, library: str | None = None) -> None:
    """Raises AssertionError if the functor `name`, compiled from `source`, is wrong."""
    path = library or os.environ.get("MVREDUCE_LIBRARY")
    if not path:
        raise RuntimeError("set MVREDUCE_LIBRARY to the shared library that holds the functors")
    compiled = open_library(path, backend)
    functor = next(functor for functor in _load(source).functors if functor.name == name)
    instance = Instance(functor, VARIANTS[variant])
    random = np.random.default_rng(0)
    for sites, count in _SHAPES:
        n = sites * instance.site
        layouts = [Layout(1, n), Layout(1, n + 3, offset=1), Layout(count, 1), Layout(-2, 2 * n)]
        layouts += [Layout(1, n, listed=True), Layout(-1, n, listed=True)]
        compare(compiled, instance, _arguments(random, instance, count, n), layouts)
    if functor.all_pairs:
        _compare_all_pairs(compiled, instance, random)
    n = 40 * instance.site
    for i, j in itertools.islice(_pairs(instance), _MOST_PAIRS):
        arguments = _arguments(random, instance, 2, n)
        arguments[j] = arguments[i]
        compare(compiled, instance, arguments, [Layout(1, n), Layout(2, 1)])


def compare(
    library: Library, instance: Instance, arguments: Sequence[Array], layouts: Sequence[Layout]
) -> None:
    wanted_arguments = copy.deepcopy(arguments)  # which keeps a repeated array repeated
    wanted = evaluate(instance, wanted_arguments)
    count, n = next(array.shape for array in arguments if array.ndim == 2)
    repeated = [
        parameter.name
        for parameter, array in zip(instance.parameters, arguments, strict=True)
        if sum(other is array for other in arguments) > 1
    ]
    for layout in layouts:
        case = f"{instance.name}, {n} x {count}, {layout}, one vector for {repeated}"
        got_arguments = copy.deepcopy(arguments)
        got = library.call(instance, got_arguments, layout)
        for name, values in wanted.items():
            np.testing.assert_allclose(got[name], values, 1e-10, 1e-13 * n, True, f"{name}: {case}")
        for parameter, ours, theirs in zip(
            instance.parameters, got_arguments, wanted_arguments, strict=True
        ):
            tolerance = max(float(np.finfo(ours.dtype).eps), 1e-12)
            message = f"{parameter.name}: {case}"
            np.testing.assert_allclose(ours, theirs, tolerance, 1e-12, True, message)


def _compare_all_pairs(library: Library, instance: Instance, random: np.random.Generator) -> None:
    for n, m, k in _BLOCKS:
        x, y = (_arguments(random, instance, count, n)[0] for count in (m, k))
        pairs = [np.tile(x, (k, 1)), np.repeat(y, m, axis=0)]
        (wanted,) = evaluate(instance, pairs).values()
        for layout in (Layout(1, n), Layout(max(m, k), 1), Layout(-1, n + 1, listed=True)):
            got = library.call_all_pairs(instance, x, y, layout).ravel()
            case = f"block_{instance.name}, n {n}, {m} x {k}, {layout}"
            np.testing.assert_allclose(got, wanted, 1e-10, 1e-13 * n, True, case)


def _arguments(random: np.random.Generator, instance: Instance, count: int, n: int) -> list[Array]:
    def draw(shape: tuple[int, ...], dtype: str) -> Array:
        parts = random.uniform(-1, 1, (2, *shape))
        values: Array = parts[0] + 1j * parts[1] if "complex" in dtype else parts[0]
        return values.astype(dtype)

    return [
        draw((count, n), p.storage.dtype) if isinstance(p, Vector) else draw((count,), p.kind.dtype)
        for p in instance.parameters
    ]


def _pairs(instance: Instance) -> Iterator[tuple[int, int]]:
    """The positions of two vectors for which the caller may pass the same one."""
    for (i, x), (j, y) in itertools.combinations(enumerate(instance.parameters), 2):
        if isinstance(x, Vector) and isinstance(y, Vector) and x.storage is y.storage:
            yield i, j
