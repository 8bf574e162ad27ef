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

from ..codegen.instance import Instance, Vector
from ..codegen.scan_instance import ScanInstance
from ..ir.model import Scan
from ..ir.variants import VARIANTS
from ..loading import load
from .library import Array, Layout, Library, UnavailableError
from .meaning import evaluate, evaluate_scan

# Sites x vectors: nothing, part of a warp, a warp, a block, and many blocks with a ragged end.
_SHAPES = ((0, 2), (1, 3), (7, 70), (64, 5), (1024, 2), (5003, 3), (20000, 1))
_BLOCKS = ((0, 2, 3), (9, 35, 18), (300, 4, 4), (20001, 3, 5))  # n, m, k
_SCAN_SHAPES = ((0, 2), (1, 3), (7, 70), (33, 40), (256, 9), (1025, 3), (8193, 2), (17001, 1))
_MOST_PAIRS = 21
_MOST_DRAWN = 1000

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
    defined = next(defined for defined in _load(source).definitions if defined.name == name)
    random = np.random.default_rng(0)
    if isinstance(defined, Scan):
        _check_scan(compiled, ScanInstance(defined, VARIANTS[variant]), random)
        return
    instance = Instance(defined, VARIANTS[variant])
    _check_functor(compiled, instance, random)
    if instance.has_sums:
        with compiled.reproducible():
            _check_functor(compiled, instance, random)


def _check_scan(compiled: Library, instance: ScanInstance, random: np.random.Generator) -> None:
    for (n, count), flags in zip(_SCAN_SHAPES, itertools.cycle(range(4))):
        x = _draw(random, (count, n), instance.variant.dtype)
        wanted = evaluate_scan(instance, x, flags)
        for layout in (Layout(1, n), Layout(1, n + 3, 1), Layout(count, 1), Layout(-2, 2 * n)):
            for in_place in (False, True):
                y = x.copy() if in_place else np.zeros_like(x)
                compiled.call_scan(instance.name, y if in_place else x, y, layout, flags)
                case = f"{instance.name}, {n} x {count}, {layout}, flags {flags}"
                _assert_close(y, wanted, 1e-10, 1e-13 * n, case)


def _check_functor(compiled: Library, instance: Instance, random: np.random.Generator) -> None:
    for sites, count in _SHAPES:
        n = sites * instance.site
        layouts = [Layout(1, n), Layout(1, n + 3, offset=1), Layout(count, 1), Layout(-2, 2 * n)]
        layouts += [Layout(1, n, listed=True), Layout(-1, n, listed=True)]
        compare(compiled, instance, _arguments(random, instance, count, n), layouts)
    if instance.definition.all_pairs:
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
            _assert_close(got[name], values, 1e-10, 1e-13 * n, f"{name}: {case}")
        for parameter, ours, theirs in zip(
            instance.parameters, got_arguments, wanted_arguments, strict=True
        ):
            _assert_close(ours, theirs, 1e-12, 1e-12, f"{parameter.name}: {case}")


def _assert_close(got: Array, wanted: Array, relative: float, absolute: float, case: str) -> None:
    if got.dtype.kind in "iu":
        np.testing.assert_array_equal(got, wanted, case)
    else:
        relative = max(relative, float(np.finfo(got.dtype).eps))
        np.testing.assert_allclose(got, wanted, relative, absolute, True, case)


def _compare_all_pairs(library: Library, instance: Instance, random: np.random.Generator) -> None:
    for n, m, k in _BLOCKS:
        x, y = (_arguments(random, instance, count, n)[0] for count in (m, k))
        pairs = [np.tile(x, (k, 1)), np.repeat(y, m, axis=0)]
        (wanted,) = evaluate(instance, pairs).values()
        for layout in (Layout(1, n), Layout(max(m, k), 1), Layout(-1, n + 1, listed=True)):
            got = library.call_all_pairs(instance, x, y, layout).ravel()
            case = f"block_{instance.name}, n {n}, {m} x {k}, {layout}"
            _assert_close(got, wanted, 1e-10, 1e-13 * n, case)


def _draw(random: np.random.Generator, shape: tuple[int, ...], dtype: str) -> Array:
    if "int" in dtype:
        return random.integers(0 if dtype[0] == "u" else -_MOST_DRAWN, _MOST_DRAWN, shape).astype(
            dtype
        )
    parts = random.uniform(-1, 1, (2, *shape))
    values: Array = parts[0] + 1j * parts[1] if "complex" in dtype else parts[0]
    return values.astype(dtype)


def _arguments(random: np.random.Generator, instance: Instance, count: int, n: int) -> list[Array]:
    return [
        _draw(random, (count, n), p.storage.dtype)
        if isinstance(p, Vector)
        else _draw(random, (count,), p.kind.dtype)
        for p in instance.parameters
    ]


def _pairs(instance: Instance) -> Iterator[tuple[int, int]]:
    """The positions of two vectors for which the caller may pass the same one."""
    for (i, x), (j, y) in itertools.combinations(enumerate(instance.parameters), 2):
        if isinstance(x, Vector) and isinstance(y, Vector) and x.storage is y.storage:
            yield i, j
