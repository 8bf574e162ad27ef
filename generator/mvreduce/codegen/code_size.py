"""Estimates how long a functor's machine code is, so that no functor takes long to compile.

Kernels inline and unroll everything, which is what makes a small functor fast. Above the sizes in
the tuning table they call functions and loop instead. Sizes are in instructions, very roughly.
"""

from __future__ import annotations

from ..ir.graph import Node
from ..ir.kinds import Kind
from ..ir.operations import OPERATIONS
from ..ir.variants import Variant

_ELEMENTARY = """exp expm1 log log2 log10 log1p sin cos tan sinh cosh tanh arcsin arccos arctan
arctan2 floor_divide remainder"""
# On real operands, and on complex ones.
_SIZES = {
    "multiply": (1, 6),
    "abs2": (1, 3),
    "absolute": (1, 40),
    "divide": (20, 80),
    "hypot": (40, 40),
    "sqrt": (20, 120),
    "power": (250, 1500),
    **dict.fromkeys(_ELEMENTARY.split(), (100, 600)),
}


def size_of(node: Node, variant: Variant) -> int:
    """Of the node's own operation."""
    is_complex = any(arg.kinds[variant] is Kind.COMPLEX for arg in node.args)
    if node.op == "fused_sum":
        return len(node.args) // 2 * (4 if is_complex else 1)
    if node.op not in OPERATIONS:
        return 0
    return _SIZES.get(node.op, (1, 2))[is_complex]
