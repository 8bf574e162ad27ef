"""Chooses the C++ reducer of each reduction."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from ..ir.graph import Node
from ..ir.kinds import Kind
from ..ir.model import Functor
from ..ir.variants import Variant
from .expressions import Writer
from .parts import CombinerCode, Reduction


@dataclass(frozen=True)
class Reducers:
    """The sets say which values are computed in float, have a square in range, or are floats."""

    variant: Variant
    in_float: Collection[Node]
    safe_to_square: Collection[Node]
    still_floats: Collection[Node]
    combiners: list[CombinerCode] = field(default_factory=list)

    def of(self, position: int, node: Node) -> Reduction:
        reducer, term = node.detail, node.args[0]
        # Users' templates know the terms by these names.
        name = f"{'fold' if reducer.combiner else reducer.name.lower()}{position}"
        kind, cxx, in_float = term.kinds[self.variant], reducer.name, term in self.in_float
        if cxx == "Sum" and in_float and term.op == "abs2" and kind is Kind.REAL:
            cxx, term = "SumOfSquares", term.args[0]  # which a float's range does not limit
            kind = term.kinds[self.variant]
        elif cxx == "Norm" and (in_float or term in self.safe_to_square):
            cxx = "UnscaledNorm"
        typed = kind.in_float if in_float else kind.cxx
        if combiner := reducer.combiner:
            identity = Writer(self.variant, {}).write([combiner.identity])
            self.combiners.append(
                CombinerCode.of(f"Combiner{position}", self.variant, combiner.value, identity)
            )
            return Reduction(
                name, kind, f"reducers::Combined<Combiner{position}>", node, term, typed
            )
        if cxx in ("Max", "Min", "ArgMax", "ArgMin"):
            kept = "float" if term in self.still_floats else typed
            return Reduction(name, kind, f"reducers::{cxx}<{kept}>", node, term, typed)
        floating = kind is not Kind.INT
        return Reduction(
            name,
            kind,
            f"reducers::{cxx}<{typed}, Summation>",
            node,
            term,
            typed,
            is_floating_sum=floating,
            is_only_bins=floating and cxx != "Variance",  # which also counts its terms
        )


class ArraySums:
    """The floating sums that are entries of arrays. Together they are one array of real sums."""

    def __init__(self, functor: Functor, variant: Variant) -> None:
        nodes: Sequence[Node] = functor.reductions
        if functor.weights:  # whose sums are its result, entry for entry
            (result,) = functor.results.values()
            nodes = result.args if result.op == "array" else [result]
        self.nodes = [n for n in nodes if n.detail.in_array and n.args[0].kinds[variant] > Kind.INT]
        self.are_complex = [node.kinds[variant] is Kind.COMPLEX for node in self.nodes]
        self.positions = [0, *itertools.accumulate(1 + each for each in self.are_complex)]
        self.reals = self.positions.pop()

    def first_of(self, nodes: Sequence[Node]) -> int | None:
        """The position of the first, if they are sums of one kind that follow one another."""
        start = self.nodes.index(nodes[0]) if nodes[0] in self.nodes else 0
        own = slice(start, start + len(nodes))
        are_alike = self.nodes[own] == list(nodes) and len(set(self.are_complex[own])) == 1
        return self.positions[start] if are_alike else None

    @property
    def values(self) -> dict[Node, str]:
        """How a finaliser spells each."""
        return {
            node: f"math::Z{{_sums[{i}], _sums[{i + 1}]}}" if is_complex else f"_sums[{i}]"
            for node, i, is_complex in zip(
                self.nodes, self.positions, self.are_complex, strict=True
            )
        }
