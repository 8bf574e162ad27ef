"""Finds the values whose range or precision allows a quicker reducer."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from .graph import Node
from .kinds import Kind
from .variants import Variant

_FLOAT_EXPONENT = 128
_MAX_EXPONENT = 400
_SIZE_KEEPING = ("negative", "conjugate", "real", "imag", "convert")


def safe_to_square(nodes: Sequence[Node], floats: Collection[str]) -> set[Node]:
    """Sums and differences of floats: they are multiples of 2^-149, and not far over 2^128.

    `floats` names the vectors that are stored in single precision.
    """
    exponents: dict[Node, int] = {}
    for node in nodes:
        operands = node.args[1:] if node.op == "where" else node.args
        if node.op == "vector" and node.detail in floats:
            exponents[node] = _FLOAT_EXPONENT
        elif node.op in ("add", "subtract", "where", *_SIZE_KEEPING) and all(
            operand in exponents for operand in operands
        ):
            exponents[node] = max(exponents[operand] for operand in operands) + 1
    return {node for node, exponent in exponents.items() if exponent <= _MAX_EXPONENT}


def fits_32_bits(node: Node, has_int32_vectors: bool) -> bool:
    """Whether an integer result does, for vectors that have from 1 to 2^31 - 1 elements."""
    if node.op in ("array", "convert"):
        return all(fits_32_bits(arg, has_int32_vectors) for arg in node.args)
    if node.op != "reduce":
        return False
    term = node.args[0]
    while term.op == "convert":
        term = term.args[0]
    if node.detail.name in ("Max", "Min") and term.op in ("vector", "component"):
        return has_int32_vectors
    is_count = node.detail.name == "Sum" and set(term.kinds.values()) == {Kind.BOOL}
    return is_count or node.detail.name in ("ArgMax", "ArgMin")


def still_halves(nodes: Sequence[Node], halves: Collection[str]) -> set[Node]:
    """The values of vectors of halves, whose squares even a float holds."""
    return {node for node in nodes if node.op == "vector" and node.detail in halves}


def still_floats(nodes: Sequence[Node], floats: Collection[str], variant: Variant) -> set[Node]:
    """The values that single precision holds exactly."""
    found: set[Node] = set()
    for node in nodes:
        keeps = node.op in _SIZE_KEEPING or (
            node.op == "absolute" and node.args[0].kinds[variant] is Kind.REAL
        )
        if (node.op == "vector" and node.detail in floats) or (keeps and node.args[0] in found):
            found.add(node)
    return found
