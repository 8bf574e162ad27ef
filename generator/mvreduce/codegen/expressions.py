"""Writes parts of a functor's graph as C++ statements."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from ..ir.graph import Node, reachable
from ..ir.operations import OPERATIONS
from ..ir.variants import Kind, Variant
from .code_size import MOST_INLINED, MOST_INLINED_OPERATION, size_of

_LONGEST_INLINE = 60
# With C++'s own operators, integers would not wrap around, and nvcc could fuse a product.
_NEVER_BARE = {Kind.INT: ("add", "subtract", "multiply", "negative"), Kind.REAL: ("multiply",)}


@dataclass(frozen=True)
class Body:
    """Statements that define temporaries, and then an expression for each value asked for."""

    statements: list[str]
    values: list[str]
    size: int = 0  # as code_size.py counts
    is_inlined: bool = True

    @property
    def linkage(self) -> str:
        """How to declare the function that holds it."""
        return "MVR_INLINE" if self.is_inlined else "MVR_OUT_OF_LINE"


def write(
    roots: Sequence[Node],
    variant: Variant,
    leaves: Mapping[Node, str],
    safe_to_square: Collection[Node] = (),
    most_inlined: int = MOST_INLINED,
) -> Body:
    """`leaves` names the parameters, reductions and other nodes that the code is given."""
    nodes = reachable(roots, through_reductions=False)
    uses = Counter([*roots, *(arg for node in nodes if node not in leaves for arg in node.args)])
    text: dict[Node, str] = {}
    statements: list[str] = []
    size = sum(size_of(node, variant) for node in nodes if node not in leaves)
    is_inlined = size <= most_inlined
    # Long arithmetic has one copy of each long operation, which it calls.
    called = {n for n in nodes if not is_inlined and size_of(n, variant) > MOST_INLINED_OPERATION}
    definitions = sorted({_definition(node.op) for node in called})
    for node in nodes:
        if node in leaves:
            text[node] = leaves[node]
        elif variant.is_complex and node.op == "absolute" and node.args[0] in safe_to_square:
            text[node] = f"math::unscaled_absolute({_bare(text[node.args[0]])})"
        else:
            text[node] = _expression(node, variant, text, node in called)
        is_plain = node.op == "constant" or text[node].isidentifier()
        # A vector's new value has a name, since its old one is gone once any vector is assigned.
        is_named = uses[node] > 1 or len(text[node]) > _LONGEST_INLINE or node in roots
        if is_named and not is_plain:
            name = f"_t{len(statements)}"
            statements.append(f"const {node.kinds[variant].cxx} {name} = {_bare(text[node])};")
            text[node] = name
    return Body(definitions + statements, [text[root] for root in roots], size, is_inlined)


def _definition(op: str) -> str:
    """A local function that does this operation, and is not inlined."""
    names = "ab"[: OPERATIONS[op].arity]
    parameters = ", ".join(f"auto _{name}" for name in names)
    value = _bare(OPERATIONS[op].cxx.format(*(f"_{name}" for name in names)))
    head = f"[[maybe_unused]] const auto _call_{op} = []({parameters})"
    return f"{head} __attribute__((noinline)) {{ return {value}; }};"


def _bare(expression: str) -> str:
    """Only an operator's own parentheses can open an expression."""
    return expression[1:-1] if expression.startswith("(") else expression


def _expression(node: Node, variant: Variant, text: Mapping[Node, str], is_called: bool) -> str:
    def converted(arg: Node, kind: Kind) -> str:
        if arg.op == "constant":
            return literal(arg.detail, kind)
        if arg.kinds[variant] is kind:
            return text[arg]
        return f"math::to<{kind.cxx}>({_bare(text[arg])})"

    kind = node.kinds[variant]
    if node.op == "constant":
        return literal(node.detail, kind)
    if node.op == "convert":
        return converted(node.args[0], kind)
    if node.op == "stored":
        value = text[node.args[0]]
        if kind is Kind.INT:
            return f"math::widened(math::to<{variant.cxx}>({_bare(value)}))"
        is_rounded = variant.is_single and not node.detail
        return f"math::rounded_to_float({_bare(value)})" if is_rounded else value
    operation = OPERATIONS[node.op]
    kinds = operation.operand_kinds([arg.kinds[variant] for arg in node.args])
    operands = list(map(converted, node.args, kinds))
    if is_called:
        return f"_call_{node.op}({', '.join(map(_bare, operands))})"
    if kind is Kind.BOOL and node.op == "multiply":
        operation = OPERATIONS["bitwise_and"]
    elif node.op == "size_key" and (variant.is_single or not variant.is_complex):
        operation = OPERATIONS["add"]  # these parts of an element cannot overflow their sum
    elif node.op in _NEVER_BARE.get(kind, ()):
        return f"math::{node.op}({', '.join(map(_bare, operands))})"
    is_call = operation.cxx.startswith("math::")
    return operation.cxx.format(*(map(_bare, operands) if is_call else operands))


def literal(value: complex, kind: Kind) -> str:
    if kind is Kind.BOOL:
        return "true" if value else "false"
    if kind is Kind.INT:
        return "(INT64_MIN)" if value == -(2**63) else f"std::int64_t{{{int(value.real)}}}"
    if kind is Kind.COMPLEX:
        return f"math::Z{{{literal(value.real, Kind.REAL)}, {literal(value.imag, Kind.REAL)}}}"
    number = float(value.real)
    if math.isnan(number):
        return "math::nan"
    size = "math::infinity" if math.isinf(number) else repr(abs(number))
    return f"(-{size})" if math.copysign(1, number) < 0 else size
