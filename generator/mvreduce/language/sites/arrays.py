"""The small arrays that a functor of sites computes with. Each entry is a symbol or a number."""

from __future__ import annotations

import itertools
import math
import numbers
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Protocol

from ...ir.errors import FunctorError
from ...ir.graph import Graph, Node
from ..symbols import Value, node_of, with_part
from .shapes import Shape, broadcast, common_shape, reshaped, select, transposed


class Cells(Protocol):
    """Where the entries of an array and of its views are kept."""

    def read(self, position: int) -> Any: ...
    def write(self, entries: dict[int, Any]) -> None: ...


class _Temporary:
    def __init__(self, entries: Iterable[Any]) -> None:
        self._entries = dict(enumerate(entries))

    def read(self, position: int) -> Any:
        return self._entries[position]

    def write(self, entries: dict[int, Any]) -> None:
        self._entries |= entries


class _Parts:
    """The real or the imaginary parts of other cells."""

    def __init__(self, graph: Graph, whole: Cells, part: str) -> None:
        self._graph, self._whole, self._part = graph, whole, part

    def read(self, position: int) -> Any:
        return +getattr(self._whole.read(position), self._part)

    def write(self, entries: dict[int, Any]) -> None:
        graph = self._graph

        def changed(position: int) -> Value:
            whole, new = (
                node_of(graph, x) for x in (self._whole.read(position), entries[position])
            )
            return Value(graph, with_part(graph, whole, self._part, new))

        self._whole.write({position: changed(position) for position in entries})


class SiteArray(Value):
    """As in NumPy, an index or a reshape gives a view, through which the array can be written."""

    def __init__(self, graph: Graph, cells: Cells, positions: Sequence[int], shape: Shape) -> None:
        self.graph = graph
        self.shape = shape
        self._cells = cells
        self._positions = positions  # of its entries in the cells, row-major

    @classmethod
    def of(cls, graph: Graph, entries: Sequence[Any], shape: Shape) -> SiteArray:
        return cls(graph, _Temporary(entries), range(len(entries)), shape)

    @property
    def entries(self) -> list[Any]:
        return [self._cells.read(position) for position in self._positions]

    @property
    def node(self) -> Node:
        if self.shape:
            raise FunctorError(f"one value is needed here, and not an array of shape {self.shape}")
        return node_of(self.graph, self.entries[0])

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def view(self, picks: Iterable[int], shape: Shape) -> SiteArray:
        """`picks` are row-major positions in this array."""
        return SiteArray(self.graph, self._cells, [self._positions[i] for i in picks], shape)

    def __len__(self) -> int:  # type: ignore[override]
        if not self.shape:
            raise FunctorError("a site of one value has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:  # type: ignore[override]
        return (self[i] for i in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        picks, shape, is_view = select(self.shape, key)
        part = self.view(picks, shape)
        return part if is_view else part.copy()

    def __setitem__(self, key: Any, value: Any) -> None:
        picks, shape, _ = select(self.shape, key)
        given = as_array(self.graph, value)
        entries, given_shape = given.entries, given.shape
        while len(given_shape) > len(shape) and given_shape[0] == 1:
            given_shape = given_shape[1:]
        if common_shape([given_shape, shape]) != shape:
            raise FunctorError(f"an array of shape {given.shape} does not fit in one of {shape}")
        sources = broadcast(given_shape, shape)
        self._cells.write(
            {self._positions[i]: entries[j] for i, j in zip(picks, sources, strict=True)}
        )

    def _update(self, value: Value) -> Value:
        self[...] = value
        return self

    def __imatmul__(self, other: Any) -> Any:
        return self._update(self @ other)

    def copy(self, order: str = "C") -> Any:
        return result(self.graph, self.entries, self.shape)

    __pos__ = copy

    def reshape(self, *shape: Any) -> SiteArray:
        return self.view(range(self.size), reshaped(self.shape, shape))

    def transpose(self, *axes: Any) -> SiteArray:
        return self.view(*transposed(self.shape, axes))

    @property
    def T(self) -> SiteArray:
        return self.transpose()

    def _part(self, part: str) -> Value:
        return SiteArray(
            self.graph, _Parts(self.graph, self._cells, part), self._positions, self.shape
        )

    def _set_part(self, part: str, value: Any) -> None:
        self._part(part)[...] = value

    def __getattr__(self, name: str) -> Any:
        if name in ("trace", "diagonal", "swapaxes"):
            from .algebra import call  # noqa: PLC0415 (it imports this module)

            return partial(call, name, self)
        return super().__getattr__(name)


def is_array(operand: Any) -> bool:
    """Whether it is an array of symbols or of constants, and not one value."""
    if isinstance(operand, Value):
        return isinstance(operand, SiteArray)
    return isinstance(operand, list | tuple) or (
        hasattr(operand, "__len__") and hasattr(operand, "ndim")
    )


def as_array(graph: Graph, operand: Any) -> SiteArray:
    """Of a symbol, a number, a NumPy array, or nested lists of those."""
    if isinstance(operand, SiteArray):
        return operand
    if is_array(operand) and not isinstance(operand, list | tuple):
        operand = operand.tolist()
    if not isinstance(operand, list | tuple):
        if not isinstance(operand, Value | numbers.Number):
            operand = operand.item() if hasattr(operand, "item") else graph.constant(operand)
        return SiteArray.of(graph, [+operand if isinstance(operand, Value) else operand], ())
    rows = [as_array(graph, row) for row in operand]
    shapes = {row.shape for row in rows}
    if len(shapes) != 1:
        raise FunctorError("the rows of an array must all have one shape, and there must be some")
    entries = itertools.chain.from_iterable(row.entries for row in rows)
    return SiteArray.of(graph, list(entries), (len(rows), *shapes.pop()))


def result(graph: Graph, entries: Sequence[Any], shape: Shape) -> Any:
    """A new array, or as in NumPy a scalar if it would have no axis."""
    return SiteArray.of(graph, entries, shape) if shape else entries[0]


def entrywise(graph: Graph, function: Callable[..., Any], *operands: Any) -> Any:
    """Applies `function` to each entry, with NumPy's broadcasting."""
    arrays = [as_array(graph, operand) for operand in operands]
    shape = common_shape([array.shape for array in arrays])
    columns = (map(partial(operator.getitem, a.entries), broadcast(a.shape, shape)) for a in arrays)
    return result(graph, list(map(function, *columns)), shape)
