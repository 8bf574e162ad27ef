"""NumPy's functions on the arrays of one site. Zeros and ones of constant arrays cost nothing."""

from __future__ import annotations

import functools
import inspect
import itertools
import math
import operator
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ...ir.errors import FunctorError
from ...ir.graph import Graph
from ...ir.kinds import Kind
from .. import functions as f
from ..symbols import Value, apply, node_of, promoted
from .arrays import SiteArray, as_array, entrywise, result
from .shapes import axis_in, positions, strides_of, transposed


def apply_to_arrays(graph: Graph, op: str, *operands: Any) -> Any:
    """One of OPERATIONS, of whose operands at least one is an array."""
    special = {"multiply": _times, "add": _plus, "subtract": _minus}.get(op)

    def on_entries(*entries: Any) -> Any:
        return apply(op, _symbol(graph, entries[0]), *entries[1:])

    return entrywise(graph, special or on_entries, *operands)


def _symbol(graph: Graph, entry: Any) -> Value:
    return entry if isinstance(entry, Value) else Value(graph, graph.constant(entry))


def _is_zero(entry: Any) -> bool:
    return not isinstance(entry, Value) and entry == 0


def _as_wide_as(x: Value, number: complex) -> Value:
    return promoted(x, max(node_of(x.graph, number).widest, Kind.INT))


def _times(a: Any, b: Any) -> Any:
    if isinstance(a, Value) == isinstance(b, Value):
        return a * b
    x, number = (a, b) if isinstance(a, Value) else (b, a)
    if number == 0:
        return number * (0, 0, 0.0, 0j)[min(x.node.kinds.values())]
    if number.real != 0 and number.imag != 0:
        return x * number
    factor = number.real or number.imag
    x = _as_wide_as(x if abs(factor) == 1 else x * abs(factor), number)
    if number.imag != 0:
        x = apply("with_imag", apply("with_real", x, -f.imag(x)), f.real(x))
    return x if factor > 0 else -x


def _plus(a: Any, b: Any) -> Any:
    if isinstance(a, Value) != isinstance(b, Value) and (_is_zero(a) or _is_zero(b)):
        return _as_wide_as(a, b) if isinstance(a, Value) else _as_wide_as(b, a)
    return a + b


def _minus(a: Any, b: Any) -> Any:
    return _plus(a, -b) if _is_zero(a) or _is_zero(b) else a - b


def _total(terms: Iterable[Any]) -> Any:
    return functools.reduce(_plus, terms, 0)


def einsum(subscripts: str, *operands: SiteArray, optimize: object = False) -> Any:
    """The operands are contracted from left to right."""
    inputs, output = _labels(subscripts, operands)
    lengths: dict[str, int] = {}
    for labels, operand in zip(inputs, operands, strict=True):
        for label, length in zip(labels, operand.shape, strict=True):
            if length > 1 and lengths.get(label, 1) not in (1, length):
                raise FunctorError(
                    f"the shapes {' and '.join(str(each.shape) for each in operands)} do not fit "
                    f"together: one axis has the lengths {lengths[label]} and {length}"
                )
            lengths[label] = max(length, lengths.get(label, 1))

    def picked(labels: str, array: SiteArray, order: Sequence[str]) -> list[Any]:
        steps = list(zip(labels, array.shape, strides_of(array.shape), strict=True))
        step = {own: sum(s for label, n, s in steps if label == own and n > 1) for own in order}
        entries = array.entries
        return [
            entries[i] for i in positions([[k * step[x] for k in range(lengths[x])] for x in order])
        ]

    graph = operands[0].graph
    so_far, held = as_array(graph, 1), ""
    for k, (labels, operand) in enumerate(zip(inputs, operands, strict=True)):
        needed, present = output + "".join(inputs[k + 1 :]), dict.fromkeys(held + labels)
        kept = "".join(label for label in dict.fromkeys(needed) if label in present)
        order = [*kept, *(label for label in present if label not in kept)]
        factors = list(
            zip(picked(held, so_far, order), picked(labels, operand, order), strict=True)
        )
        shape = tuple(lengths[label] for label in kept)
        run = len(factors) // math.prod(shape)
        # Each sum is finished before the next begins, which leaves few values in registers.
        runs = (factors[i : i + run] for i in range(0, len(factors), run))
        sums = [_total(itertools.starmap(_times, pairs)) for pairs in runs]
        so_far, held = SiteArray.of(graph, sums, shape), kept
    return so_far.copy()


def _labels(subscripts: str, operands: Sequence[SiteArray]) -> tuple[list[str], str]:
    """A letter for each axis of each operand and of the result. Digits stand for those of `...`."""
    term = r"[A-Za-z]*(?:\.\.\.)?[A-Za-z]*"
    text = subscripts.replace(" ", "") if isinstance(subscripts, str) else "?"
    left, arrow, output = text.partition("->")
    if not re.fullmatch(rf"{term}(,{term}){{{len(operands) - 1}}}(->{term})?", text):
        raise FunctorError(f"{subscripts!r} are not einsum's subscripts for {len(operands)} arrays")
    inputs = []
    for labels, operand in zip(left.split(","), operands, strict=True):
        dots = max(operand.ndim - len(labels) + 3, 0)
        inputs.append(labels.replace("...", "9876543210"[10 - dots :]))
        if len(inputs[-1]) != operand.ndim:
            raise FunctorError(f"the subscripts {labels!r} do not fit the shape {operand.shape}")
    every = "".join(inputs)
    digits = "".join(sorted(set(filter(str.isdigit, every)), reverse=True))
    once = "".join(sorted(x for x in every if x.isalpha() and every.count(x) == 1))
    output = (output if arrow else f"...{once}").replace("...", digits)
    if len(set(output)) < len(output) or not set(digits) <= set(output) <= set(every):
        raise FunctorError(
            f"the result of {subscripts!r} repeats an axis, or has one of no operand"
        )
    return inputs, output


def _matmul(a: SiteArray, b: SiteArray) -> Any:
    if not a.shape or not b.shape or a.shape[-1] != b.shape[-min(b.ndim, 2)]:
        raise FunctorError(f"the shapes {a.shape} and {b.shape} do not fit in a matrix product")
    rows, columns = "i" * (a.ndim > 1), "k" * (b.ndim > 1)
    return einsum(f"...{rows}j,...j{columns}->...{rows}{columns}", a, b)


def _tensordot(a: SiteArray, b: SiteArray, axes: Any = 2) -> Any:
    pairs = (range(-axes, 0), range(axes)) if isinstance(axes, int) else axes
    ours, theirs = ([each] if isinstance(each, int) else each for each in pairs)
    left, right = "abcdefghij"[: a.ndim], list("ABCDEFGHIJ"[: b.ndim])
    for i, j in zip(ours, theirs, strict=True):
        if a.shape[axis_in(a.shape, i)] != b.shape[axis_in(b.shape, j)]:
            raise FunctorError(f"the shapes {a.shape} and {b.shape} do not fit in this product")
        right[j] = left[i]
    kept = "".join(label for label in [*left, *right] if (label in left) != (label in right))
    return einsum(f"{left},{''.join(right)}->{kept}", a, b)


def _dot(a: SiteArray, b: SiteArray) -> Any:
    return _tensordot(a, b, (-1, -min(b.ndim, 2))) if a.shape and b.shape else a * b


def _along(fold: Callable[[list[Any]], Any]) -> Callable[..., Any]:
    """A reduction within the site, such as numpy.sum."""

    def reduce(x: SiteArray, axis: Any = None, keepdims: bool = False) -> Any:
        given = range(x.ndim) if axis is None else axis if isinstance(axis, tuple) else [axis]
        axes = [axis_in(x.shape, each) for each in given]
        others = [i for i in range(x.ndim) if i not in axes]
        entries = x.view(*transposed(x.shape, others + axes)).entries
        run = math.prod(x.shape[i] for i in axes)
        shape = [1 if i in axes else n for i, n in enumerate(x.shape) if keepdims or i in others]
        folded = [fold(entries[i : i + run]) for i in range(0, len(entries), run)]
        return result(x.graph, folded, tuple(shape))

    return reduce


def _swapaxes(x: SiteArray, axis1: int, axis2: int) -> SiteArray:
    swap = {axis_in(x.shape, a): b for a, b in ((axis1, axis2), (axis2, axis1))}
    return x.transpose([swap.get(axis, axis) for axis in range(x.ndim)])


def _diagonal(x: SiteArray, axis1: int = 0, axis2: int = 1) -> Any:
    axes = [axis_in(x.shape, axis1), axis_in(x.shape, axis2)]
    side = min(x.shape[axis] for axis in axes)
    last = x.transpose([*(axis for axis in range(x.ndim) if axis not in axes), *axes])
    return einsum("...ii->...i", last[..., :side, :side])


def _stack(arrays: SiteArray, axis: int = 0) -> Any:
    axes = list(range(1, arrays.ndim))
    axes.insert(axis_in(arrays.shape, axis), 0)
    return arrays.transpose(axes).copy()


def _full_like(x: SiteArray, fill_value: Any) -> SiteArray:
    return SiteArray.of(x.graph, [fill_value] * x.size, x.shape)


_sum = _along(_total)
# Each function, and how many of its first operands are arrays.
_FUNCTIONS: dict[str, tuple[Callable[..., Any], int]] = {
    "matmul": (_matmul, 2),
    "dot": (_dot, 2),
    "tensordot": (_tensordot, 2),
    "inner": (lambda a, b: _tensordot(a, b, (-1, -1)) if a.shape and b.shape else a * b, 2),
    "vdot": (lambda a, b: f.conj(a.reshape(-1)) @ b.reshape(-1), 2),
    "vecdot": (lambda a, b: _sum(f.conj(a) * b, -1), 2),
    "outer": (lambda a, b: a.reshape(-1, 1) * b.reshape(-1), 2),
    "sum": (_sum, 1),
    "mean": (_along(lambda entries: _total(entries) / len(entries)), 1),
    "prod": (_along(functools.partial(functools.reduce, _times)), 1),
    "max": (_along(functools.partial(functools.reduce, f.maximum)), 1),
    "min": (_along(functools.partial(functools.reduce, f.minimum)), 1),
    "norm": (lambda x, *, axis=None: f.sqrt(_sum(f.abs2(x), axis)), 1),
    "diagonal": (lambda x, *, axis1=0, axis2=1: _diagonal(x, axis1, axis2), 1),
    "trace": (lambda x, *, axis1=0, axis2=1: _sum(_diagonal(x, axis1, axis2), -1), 1),
    "reshape": (lambda x, *shape: x.reshape(*shape), 1),
    "transpose": (lambda x, axes=(): x.transpose(axes), 1),
    "swapaxes": (_swapaxes, 1),
    "ravel": (lambda x: x.reshape(-1), 1),
    "flatten": (lambda x: x.reshape(-1).copy(), 1),
    "squeeze": (lambda x: x.reshape([length for length in x.shape if length > 1]), 1),
    "stack": (_stack, 1),
    "shape": (lambda x: x.shape, 1),
    "real": (lambda x: x.real, 1),
    "imag": (lambda x: x.imag, 1),
    "fill": (lambda x, value: operator.setitem(x, ..., value), 1),
    "copyto": (lambda x, value: operator.setitem(x, ..., value), 1),
    "full_like": (_full_like, 1),
    "zeros_like": (lambda x: _full_like(x, 0), 1),
    "empty_like": (lambda x: _full_like(x, 0), 1),
    "ones_like": (lambda x: _full_like(x, 1), 1),
}
_SYNONYMS = {"amax": "max", "amin": "min", "add.reduce": "sum", "vector_norm": "norm"}


def has(name: str) -> bool:
    return name == "einsum" or _SYNONYMS.get(name, name) in _FUNCTIONS


def graph_of(operands: Iterable[Any]) -> Graph | None:
    """That of the first symbol, which may be within a list."""
    for operand in operands:
        if isinstance(operand, Value):
            return operand.graph
        if isinstance(operand, list | tuple) and (graph := graph_of(operand)):
            return graph
    return None


def call(name: str, /, *operands: Any, **options: Any) -> Any:
    graph = graph_of(operands)
    assert graph is not None
    function: Callable[..., Any]
    if name == "einsum":
        function, arrays = functools.partial(einsum, operands[0]), len(operands)
        operands = operands[1:]
    else:
        function, arrays = _FUNCTIONS[_SYNONYMS.get(name, name)]
    try:
        inspect.signature(function).bind(*operands, **options)
    except TypeError as error:
        raise FunctorError(f"a functor cannot use numpy.{name} in this way: {error}") from None
    given = (as_array(graph, operand) for operand in operands[:arrays])
    return function(*given, *operands[arrays:], **options)
