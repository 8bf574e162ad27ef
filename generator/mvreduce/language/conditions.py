"""only_if, which lets a call pass over the vectors of its batch that need no more work."""

from __future__ import annotations

from typing import Any

from ..ir.errors import FunctorError
from ..ir.graph import Level
from ..ir.kinds import Kind
from ..ir.model import SkippedError
from .symbols import Value


def only_if(condition: Any) -> None:
    """Where `condition` is false, nothing is loaded or stored, and the results keep their values.

    On NumPy arrays the functor then returns None.
    """
    if not isinstance(condition, Value):
        if not condition:
            raise SkippedError
        return
    graph, node = condition.graph, condition.node
    if node.level is not Level.COEFFICIENT:
        raise FunctorError(
            f"only_if takes a condition on coefficients, not {node.level.value}: "
            "to choose by that, use where()"
        )
    if node.widest is not Kind.BOOL:
        raise FunctorError("only_if takes a truth value: write a comparison, such as a != 0")
    if graph.has_stores:
        raise FunctorError("only_if covers the whole functor, so it must come before any write")
    graph.condition = graph.apply("bitwise_and", graph.condition, node) if graph.condition else node
