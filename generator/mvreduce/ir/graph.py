"""The record of what a functor computes: a graph in which equal expressions are one node."""

from __future__ import annotations

import itertools
import numbers
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cache
from typing import Any

from .errors import FunctorError, Location, here
from .kinds import Kind
from .operations import OPERATIONS
from .variants import OwnVariant, Variant

Kinds = dict[Variant, Kind]  # the kind of a value in each variant


class Level(Enum):
    """How often a value is computed. The words are those of the error messages."""

    CONSTANT = "a constant"
    COEFFICIENT = "a coefficient"
    ELEMENT = "a vector"
    SITE = "a value of each site"
    RESULT = "the value of a reduction"
    OPERAND = "an operand of a combiner"


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    """`op` is one of OPERATIONS or a leaf, a conversion or a reduction; `detail` says which.

    A functor of sites has four more. "component" is one element of a vector's site, "site" gathers
    those of a written one, "scale" is their scale in fixed point, and "array" is an array result.
    One that gathers has "gathered" for a site of a gathered field, "entry" for one element of that,
    and "own_site" for the number of the site at hand in its field.
    A "fused_sum" is the sum of the products of its operands, two by two, by fused multiply-adds. A
    "contraction" is such a sum that is not fused, and becomes a loop. Its detail has each operand's
    turn, which numeric/loops.hpp defines.
    """

    serial: int
    op: str
    args: tuple[Node, ...]
    detail: Any
    level: Level
    kinds: Kinds
    location: Location | None

    def __repr__(self) -> str:
        """Operands appear by number, since a shared one would be spelled out at each use."""
        return f"<node {self.serial}: {self.op} of {[arg.serial for arg in self.args]}>"

    @property
    def widest(self) -> Kind:
        return max(self.kinds.values())


class Graph:
    def __init__(self, variants: Sequence[Variant], known: Iterable[Node] = ()) -> None:
        """An expression that equals one of the `known` nodes is that node."""
        self.variants = variants
        self._nodes = {_key(node.op, node.args, node.detail): node for node in known}
        self._serials = itertools.count(
            1 + max((n.serial for n in self._nodes.values()), default=-1)
        )

    def node(
        self,
        op: str,
        level: Level,
        kinds: Kind | Kinds,
        args: Sequence[Node] = (),
        detail: Hashable = None,
    ) -> Node:
        key = _key(op, args, detail)
        if key not in self._nodes:
            kinds = dict.fromkeys(self.variants, kinds) if isinstance(kinds, Kind) else kinds
            self._nodes[key] = Node(
                next(self._serials), op, tuple(args), detail, level, kinds, here()
            )
        return self._nodes[key]

    def like(self, node: Node, args: Sequence[Node]) -> Node:
        """A node of another graph, on these operands."""
        return self.node(node.op, node.level, node.kinds, args, node.detail)

    @property
    def scalar(self) -> Kinds:
        """The kinds of an element of a vector that has its functor's variant."""
        return self.kinds_of(())

    def kinds_of(self, own: OwnVariant) -> Kinds:
        return {variant: variant.of_vector(own).kind for variant in self.variants}

    def constant(self, value: object) -> Node:
        if isinstance(value, numbers.Integral):
            if isinstance(value, bool):
                return self.node("constant", Level.CONSTANT, Kind.BOOL, detail=value)
            if -(2**63) <= int(value) < 2**63:
                return self.node("constant", Level.CONSTANT, Kind.INT, detail=int(value))
        if isinstance(value, numbers.Real):
            return self.node("constant", Level.CONSTANT, Kind.REAL, detail=float(value))
        if isinstance(value, numbers.Complex):
            return self.node("constant", Level.CONSTANT, Kind.COMPLEX, detail=complex(value))
        raise FunctorError(
            f"a functor computes with its parameters and numbers, not with {type(value).__name__}"
        )

    def apply(self, op: str, *args: Node) -> Node:
        if found := self._nodes.get(_key(op, args, None)):
            return found
        given = {v: tuple(arg.kinds[v] for arg in args) for v in self.variants}
        kinds = {v: _kind_of(op, operands) for v, operands in given.items()}
        return self.node(op, _common_level(args), kinds, args)

    def convert(self, node: Node, kinds: Kinds) -> Node:
        if node.kinds == kinds:
            return node
        return self.node("convert", node.level, kinds, [node], tuple(kinds.values()))


def _key(op: str, args: Sequence[Node], detail: Hashable) -> Hashable:
    serials = [arg.serial for arg in args]
    if op in OPERATIONS and OPERATIONS[op].commutes:
        serials.sort()
    # repr tells 1 from 1.0 and 0.0 from -0.0, which compare equal.
    return op, tuple(serials), repr(detail) if op == "constant" else detail


@cache
def _kind_of(op: str, operands: tuple[Kind, ...]) -> Kind:
    return OPERATIONS[op].kind(operands)


def _common_level(nodes: Sequence[Node]) -> Level:
    levels = {node.level for node in nodes} - {Level.CONSTANT}
    if Level.OPERAND in levels and len(levels) > 1:
        raise FunctorError("a combiner can use only its two operands and constants")
    for same_for_all_elements in (Level.COEFFICIENT, Level.RESULT):
        if len(levels) > 1:
            levels.discard(same_for_all_elements)
    if len(levels) > 1:
        first, second, *_ = (level for level in Level if level in levels)
        raise FunctorError(
            f"{first.value} is used outside a reduction, beside {second.value}, "
            "which is not known until the elements have been read"
        )
    return levels.pop() if levels else Level.CONSTANT


def reachable(roots: Iterable[Node], through_reductions: bool = True) -> list[Node]:
    """The nodes that `roots` depend on, operands before their uses."""
    seen: set[Node] = set()
    pending = list(roots)
    while pending:
        node = pending.pop()
        if node not in seen:
            seen.add(node)
            if through_reductions or node.op != "reduce":
                pending.extend(node.args)
    return sorted(seen, key=lambda node: node.serial)
