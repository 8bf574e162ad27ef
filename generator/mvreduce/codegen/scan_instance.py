"""A scan in one variant: all that the templates see of it."""

from __future__ import annotations

from ..ir.graph import reachable
from ..ir.kinds import Kind
from ..ir.model import Scan
from ..ir.variants import Variant
from .expressions import Body, literal
from .parts import CombinerCode

# These choose among their operands, or change a sign, and so never round.
_EXACT = frozenset(
    """operand constant convert where maximum minimum negative conjugate real imag copysign sign
    floor ceil""".split()
)


class ScanInstance:
    def __init__(self, defined: Scan, variant: Variant) -> None:
        self.scan = defined
        self.variant = variant
        self.name = f"{defined.name}_{variant.suffix}"
        identity = Body([], [literal(defined.identity_in(variant), variant.kind)])
        self.combiner = CombinerCode.of(self.name, variant, defined.value, identity)
        # Whether its bits are the same however the elements are grouped.
        self.is_exact = all(
            node.op in _EXACT
            or node.kinds[variant] < Kind.REAL
            or (node.op == "absolute" and not variant.is_complex)
            for node in reachable([defined.value])
        )
