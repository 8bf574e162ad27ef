"""What a functor's function is called on: symbols that act as NumPy arrays and record the work."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from typing import Annotated, Any, NoReturn, TypeVar

from ..ir.errors import FunctorError
from ..ir.graph import Graph, Level, Node
from ..ir.operations import OPERATIONS
from ..ir.variants import Kind

_V = TypeVar("_V", bound="Value")
_MOST_FACTORS = 64

Double = Annotated[_V, "Double"]
"""`x: Double[InOut]` stays in double precision in the functor's s and c variants."""


def _forward(op: str) -> Callable[[Value, Any], Value]:
    return lambda self, other: apply(op, self, other)


def _reflected(op: str) -> Callable[[Value, Any], Value]:
    return lambda self, other: apply(op, other, self)


def _in_place(op: str) -> Callable[[_V, Any], Any]:
    def update(self: _V, other: Any) -> Value:
        value = apply(op, self, other)
        if self.node.level not in (Level.ELEMENT, Level.SITE):
            return value  # NumPy's scalars do not change in place
        self[:] = value
        return self

    return update


class Value:
    """A coefficient, a vector, a reduction, or arithmetic on them."""

    def __init__(self, graph: Graph, node: Node) -> None:
        self.graph = graph
        self._node = node

    @property
    def node(self) -> Node:
        return self._node

    __add__, __radd__, __iadd__ = _forward("add"), _reflected("add"), _in_place("add")
    __sub__, __rsub__ = _forward("subtract"), _reflected("subtract")
    __mul__, __rmul__ = _forward("multiply"), _reflected("multiply")
    __truediv__, __rtruediv__ = _forward("divide"), _reflected("divide")
    __floordiv__, __rfloordiv__ = _forward("floor_divide"), _reflected("floor_divide")
    __mod__, __rmod__ = _forward("remainder"), _reflected("remainder")
    __pow__, __rpow__ = _forward("power"), _reflected("power")
    __and__, __rand__ = _forward("bitwise_and"), _reflected("bitwise_and")
    __or__, __ror__ = _forward("bitwise_or"), _reflected("bitwise_or")
    __xor__, __rxor__ = _forward("bitwise_xor"), _reflected("bitwise_xor")
    __isub__, __imul__ = _in_place("subtract"), _in_place("multiply")
    __itruediv__, __ipow__ = _in_place("divide"), _in_place("power")
    __ifloordiv__, __imod__ = _in_place("floor_divide"), _in_place("remainder")
    __iand__, __ior__ = _in_place("bitwise_and"), _in_place("bitwise_or")
    __ixor__ = _in_place("bitwise_xor")
    __lt__, __le__ = _forward("less"), _forward("less_equal")
    __gt__, __ge__ = _forward("greater"), _forward("greater_equal")
    __eq__, __ne__ = _forward("equal"), _forward("not_equal")  # type: ignore[assignment]

    def __neg__(self) -> Value:
        return apply("negative", self)

    def __abs__(self) -> Value:
        return apply("absolute", self)

    def __invert__(self) -> Value:
        return apply("invert", self)

    def copy(self) -> Value:
        """The present value, which later writes to a vector leave alone."""
        return Value(self.graph, self.node)

    __pos__ = copy

    @property
    def real(self) -> Value:
        return _Part(self, "real")

    @property
    def imag(self) -> Value:
        return _Part(self, "imag")

    def __getitem__(self: _V, key: Any) -> _V:
        _require_whole(key)
        return self

    def __setitem__(self, key: Any, value: Any) -> None:
        _require_whole(key)
        self.graph.count_operation()
        new = node_of(self.graph, value)
        if new.level is Level.RESULT:
            raise FunctorError(
                "the value of a reduction cannot be written to a vector in the same pass: "
                "return it, and give it to a second functor as a coefficient"
            )
        self._assign(new)

    def _assign(self, new: Node) -> None:
        if new.level is not self.node.level:
            raise FunctorError(f"cannot assign {new.level.value} to this temporary value")
        self._node = new

    def __bool__(self) -> NoReturn:
        raise FunctorError(
            f"Python's if, and, or, not, max and min cannot look at {self.node.level.value}, which "
            "is known only at run time: use where(), &, |, ~, maximum() or minimum()"
        )

    def __iter__(self) -> NoReturn:
        raise FunctorError("cannot loop over a vector: use Sum(), Max() or another reduction")

    def __len__(self) -> NoReturn:
        raise FunctorError("the length is known only at run time: use Mean() or index()")

    def __float__(self) -> NoReturn:
        raise FunctorError(
            "this value is known only at run time: use mvreduce's functions, not those of math"
        )

    __int__ = __complex__ = __float__

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Value:
        if method != "__call__" or options or ufunc.__name__ not in OPERATIONS:
            raise FunctorError(f"a functor cannot use numpy.{ufunc.__name__} in this way")
        return apply(ufunc.__name__, *inputs)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Value:
        name = function.__name__
        if options or name not in OPERATIONS or len(args) != OPERATIONS[name].arity:
            raise FunctorError(f"a functor cannot use numpy.{name}: see mvreduce's own functions")
        return apply(name, *args)


class _Part(Value):
    """`x.real` or `x.imag`, which in NumPy is a view that follows later writes to x."""

    def __init__(self, whole: Value, op: str) -> None:
        super().__init__(whole.graph, whole.node)
        self._whole = whole
        self._op = op

    @property
    def node(self) -> Node:
        return self.graph.apply(self._op, self._whole.node)

    def _assign(self, new: Node) -> None:
        raise FunctorError(f"cannot assign to .{self._op}: assign the whole value")


class Real(Value):
    """A real coefficient, one for each vector of the batch."""


class Scalar(Value):
    """A coefficient that is complex in the complex variants."""


class Vector(Value):
    """A vector parameter. `peers` are all those of its functor, itself included."""

    def __init__(self, graph: Graph, name: str, double: bool, peers: list[Vector]) -> None:
        super().__init__(graph, graph.node("vector", Level.ELEMENT, graph.scalar, detail=name))
        self.name = name
        self.double = double
        self.written = False
        self._peers = peers
        peers.append(self)

    @property
    def has_value(self) -> bool:
        return True

    def _assign(self, new: Node) -> None:
        if new.level not in (Level.CONSTANT, Level.COEFFICIENT, Level.ELEMENT):
            raise FunctorError(f"cannot assign {new.level.value} to the vector {self.name}")
        for variant, kind in new.kinds.items():
            if kind > variant.kind:
                raise FunctorError(
                    f"a {kind.name.lower()} value is assigned to {self.name}, which cannot hold "
                    f"it in variant {variant.suffix}: name the functor's variants, as in "
                    f'@functor(variants="{"c z" if kind is Kind.COMPLEX else "s d"}")'
                )
        graph = self.graph
        new = graph.convert(new, graph.scalar)
        self._node = graph.node("stored", Level.ELEMENT, graph.scalar, [new], self.double)
        self.written = True
        # The caller may pass one vector for two parameters. As in NumPy, both then see the write.
        for peer in self._peers:
            if peer is not self and peer.has_value:
                pair = tuple(sorted((self.name, peer.name)))
                same = graph.node("same", Level.ELEMENT, Kind.BOOL, detail=pair)
                peer._node = graph.apply("where", same, self._node, peer._node)


class In(Vector):
    """A vector that is only read."""

    def _assign(self, new: Node) -> None:
        raise FunctorError(f"{self.name} is In, and cannot be written: declare it InOut")


class InOut(Vector):
    """A vector that is read and written."""


class Out(Vector):
    """A vector that is only written, with `z[:] = ...`."""

    @property
    def has_value(self) -> bool:
        return self.written

    @property
    def node(self) -> Node:
        if not self.written:
            raise FunctorError(f"{self.name} is Out, and is read before it is assigned")
        return self._node


def _require_whole(key: Any) -> None:
    if key is not Ellipsis and not (isinstance(key, slice) and key == slice(None)):
        raise FunctorError("a vector takes only the index [:]: use where() and index() to select")


def node_of(graph: Graph, operand: Any) -> Node:
    if not isinstance(operand, Value):
        return graph.constant(operand)
    if operand.graph is not graph:
        raise FunctorError("this value belongs to another functor")
    return operand.node


def apply(op: str, *operands: Any) -> Value:
    """Record an operation, of whose operands at least one is a symbol."""
    graph = next(operand.graph for operand in operands if isinstance(operand, Value))
    graph.count_operation()
    nodes = [node_of(graph, operand) for operand in operands]
    if op == "power" and _is_small_integer(operands[1]):
        return _integer_power(operands[0], operands[1])
    return Value(graph, graph.apply(op, *nodes))


def _is_small_integer(exponent: Any) -> bool:
    return isinstance(exponent, numbers.Real) and exponent in range(-_MOST_FACTORS, _MOST_FACTORS)


def _integer_power(base: Value, exponent: float) -> Value:
    """By multiplications, which are quick and the same on every processor."""
    if isinstance(exponent, float):
        base = base * 1.0 if min(base.node.kinds.values()) < Kind.REAL else base
    if exponent < 0:
        return 1 / _integer_power(base, -float(exponent))
    if exponent == 0:
        return apply("where", True, 1, base)
    if exponent == 1:
        return base.copy()
    half = _integer_power(base, exponent // 2)
    return half * half * base if exponent % 2 else half * half
