"""Estimates how long a functor's machine code is, so that no functor takes long to compile.

Kernels inline and unroll everything, which is what makes a small functor fast. Above these sizes
they call functions and loop instead. Sizes are in instructions, very roughly.
"""

from __future__ import annotations

from ..ir.graph import Node
from ..ir.kinds import Kind
from ..ir.operations import OPERATIONS
from ..ir.variants import Variant

MOST_INLINED = 1000  # an element's or a site's arithmetic, or a finaliser
MOST_INLINED_OFTEN = 250  # the same in an all-pairs kernel, and a combiner: dozens of copies
MOST_INLINED_ONCE = 2000  # the same in a functor of sites, whose kernels have one copy each
MOST_INLINED_OPERATION = 10  # within arithmetic that is itself too long to inline
MOST_UNROLLED_SITE = 4000  # loading a whole site, its arithmetic, and reducing it
MOST_INLINED_REDUCTIONS = 16  # whose merges and values are inlined; a variance counts as several
REDUCTIONS_IN_VARIANCE = 4
MOST_HELD_BYTES = 576  # the sites that a thread keeps in registers
MOST_UNROLLED_BYTES = 768  # the same in a functor of elements, which can take a site in pieces
MOST_PIECE_BYTES = 256
MOST_HELD_BINNED_SUMS, BINNED_SUMS_IN_SHARE, MOST_SHARES = 12, 8, 8  # each takes ten registers
MOST_PAIRED_SITE = 16  # elements: a meson field stages larger sites in too much shared memory
LOAD, REDUCTION = 8, 20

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
    if node.op not in OPERATIONS:
        return 0
    is_complex = any(arg.kinds[variant] is Kind.COMPLEX for arg in node.args)
    return _SIZES.get(node.op, (1, 2))[is_complex]


def piece_of(site: int, size: int, element_bytes: float) -> int:
    """The elements of a site to unroll, if each has code of this size and this many bytes."""
    if site * size <= MOST_UNROLLED_SITE and site * element_bytes <= MOST_UNROLLED_BYTES:
        return site
    most = min(MOST_UNROLLED_SITE / 2 / size, MOST_PIECE_BYTES / element_bytes)
    divisors = [d for d in range(1, site + 1) if site % d == 0 and (d == 1 or d <= most)]
    # A multiple of four elements keeps the pieces aligned for the widest loads.
    return max(divisors, key=lambda d: (min(d & -d, 16), d) if d % 4 == 0 else (0, d))


def shares_of(binned_sums: int) -> int:
    """Into how many parts to divide this many real sums, so that one thread can hold a part."""
    if binned_sums <= MOST_HELD_BINNED_SUMS:
        return 1
    return min(1 << ((binned_sums - 1) // BINNED_SUMS_IN_SHARE).bit_length(), MOST_SHARES)
