"""Scans: their definition by an associative operator, and each in one variant."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from . import registry
from .errors import FunctorError
from .expressions import Body, literal
from .graph import Graph, reachable
from .instance import Fold
from .model import Scan
from .names import check_identifier
from .reductions import trace_combiner
from .tracing import source_of
from .variants import FLOATING, Kind, Variant, parse_variants

# These choose among their operands, or change a sign, and so never round.
_EXACT = frozenset(
    """operand constant convert where maximum minimum negative conjugate real imag copysign sign
    floor ceil""".split()
)


def scan(
    *, identity: complex, name: str | None = None, variants: str = FLOATING
) -> Callable[[Callable[[Any, Any], Any]], Scan]:
    """Define a scan by an associative function of the value so far and the next element."""

    def define(function: Callable[[Any, Any], Any]) -> Scan:
        source, location = source_of(function)
        check_identifier(name or function.__name__, "functor", location)
        graph = Graph(parse_variants(variants))
        try:
            inspect.signature(function).bind("left", "right")
        except TypeError:
            raise FunctorError("a scan's operator takes two values", location) from None
        defined = Scan(
            name=name or function.__name__,
            doc=inspect.getdoc(function) or "",
            source=source,
            location=location,
            variants=tuple(graph.variants),
            function=function,
            value=graph.convert(trace_combiner(graph, function, graph.scalar), graph.scalar),
            identity=graph.constant(identity).detail,
        )
        for variant in defined.variants:
            _check_identity(defined, variant)
        registry.add(defined)
        return defined

    return define


def _check_identity(defined: Scan, variant: Variant) -> None:
    identity = defined.identity_in(variant)
    is_whole = identity.real % 1 == 0 and -(2**63) <= identity.real < 2**63
    if (variant.kind is Kind.INT and not is_whole) or (
        identity.imag != 0 and not variant.is_complex
    ):
        raise FunctorError(
            f"variant {variant.suffix} cannot hold the identity {identity}", defined.location
        )


class ScanInstance:
    def __init__(self, defined: Scan, variant: Variant) -> None:
        self.scan = defined
        self.variant = variant
        self.name = f"{defined.name}_{variant.suffix}"
        identity = Body([], [literal(defined.identity_in(variant), variant.kind)])
        self.fold = Fold.of(self.name, variant, defined.value, identity)
        # Whether its bits are the same however the elements are grouped.
        self.is_exact = all(
            node.op in _EXACT
            or node.kinds[variant] < Kind.REAL
            or (node.op == "absolute" and not variant.is_complex)
            for node in reachable([defined.value])
        )
