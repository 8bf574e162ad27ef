"""A functor in one variant: its parameters, their formats, and its passes."""

from __future__ import annotations

import math

from ..ir.kinds import Kind
from ..ir.layout import formats_in
from ..ir.model import CoefficientParameter, Functor, VectorParameter
from ..ir.passes import CARRIED, passes_of, with_distinct_vectors
from ..ir.variants import Variant
from .analysis import Analysis
from .parts import Number, Vector, qualified


class Instance:
    """docs/templates.md lists the attributes that users' templates can rely on.

    `analysis` says how it computes, code.py spells that in C++, and cuda_plan.py chooses kernels.
    """

    def __init__(self, functor: Functor, variant: Variant, owner: str = "user") -> None:
        whole = functor.pass_of or functor
        self._formats = formats_in(whole, variant)
        if len(set(self._formats.values())) > 1:  # only vectors of one format can be the same
            functor, _ = with_distinct_vectors(
                functor, lambda x, y: self._formats[x] != self._formats[y]
            )
        self.definition, self.variant, self.owner = functor, variant, owner
        self.name = f"{functor.name}_{variant.suffix}"
        self.twin = self  # an earlier instance whose kernels it can use, or else itself
        self.takes_sites, self.weights = functor.takes_sites, functor.weights
        self.is_conditional, self.ordered = functor.condition is not None, functor.is_ordered
        self.uses_index = whole.uses_index  # across ranks, the first pass finds it for all

        self.vectors: list[Vector] = []
        self.coefficients: list[Number] = []
        self.parameters = [self._add_parameter(parameter) for parameter in functor.parameters]
        self.written = [vector for vector in self.vectors if vector.written]
        self.gathered = [vector for vector in self.vectors if vector.is_gathered]
        self.lead = next((v for v in self.vectors if not v.is_gathered), None)  # which gives n
        self.grouped = [vector for vector in self.vectors if vector.format.is_grouped]
        self.results = [
            Number(
                name,
                position,
                node.kinds[variant],
                functor.result_argument(name),
                node.detail if node.op == "array" else (),
            )
            for position, (name, node) in enumerate(functor.results.items())
        ]
        orders = [] if self.takes_sites else [vector.format.order for vector in self.grouped]
        self.site = max([functor.site, *(order.site for order in orders)])

        self.depends_on_order = whole.depends_on_order or self.site > 1

        self.analysis = Analysis(functor, variant, self.vectors)
        self.element_terms = self.analysis.element_terms

        passes = None if functor.pass_of else passes_of(functor)
        self.passes = [Instance(f, variant, owner) for f in passes.distinct] if passes else []
        # For a call that passes a written vector twice.
        self.aliased_passes = (
            [Instance(f, variant, owner) for f in passes.aliased] if passes else []
        )
        self.reduce_alike = not passes or passes.reduce_alike

    @property
    def kernel_key(self) -> object:
        """Instances of one functor that have the same key have the same kernels."""
        return tuple((v.format, v.variant.in_float) for v in self.vectors) or self.variant

    @property
    def listings(self) -> tuple[bool, ...]:
        """For each of its entry points, whether that takes lists of vectors."""
        return (False, True) if self.vectors else (False,)

    @property
    def in_float(self) -> bool:
        """Whether it computes in float, and not in double."""
        return any(vector.variant.in_float for vector in self.vectors)

    @property
    def has_arrays(self) -> bool:
        """Whether it sums an array, or takes sites of more than one element."""
        return self.analysis.array_sums.reals > 0 or any(v.elements > 1 for v in self.vectors)

    @property
    def has_loops(self) -> bool:
        return any(node.op == "contraction" for node in self.definition.nodes)

    @property
    def fuses(self) -> bool:
        """Whether it has fused multiply-adds."""
        return any(node.op == "fused_sum" for node in self.definition.nodes)

    def has_encoding(self, *encodings: str) -> bool:
        return any(vector.storage.encoding in encodings for vector in self.vectors)

    @property
    def has_block_kernels(self) -> bool:
        """Whether its block form is more than a batched call for each column."""
        in_floats = all(v.variant.in_float and v.storage.is_single for v in self.vectors)
        is_narrow = self.has_encoding("half", "bfloat16") or (
            self.in_float and not (in_floats and self.definition.is_inner_product)
        )
        return not (self.grouped or is_narrow or self.takes_sites)

    @property
    def is_inner_product(self) -> bool:
        """Whether its block form is a product of matrices. The matrix units have no integers."""
        is_floating = self.variant.kind is not Kind.INT
        return self.definition.is_inner_product and self.has_block_kernels and is_floating

    @property
    def has_pairs_kernel(self) -> bool:
        return self.definition.all_pairs and self.has_block_kernels and not self.is_inner_product

    @property
    def bytes_read(self) -> float:
        """For each unit of n, over all the passes."""
        return sum(vector.bytes * self.times("read", vector) for vector in self.vectors)

    @property
    def bytes_written(self) -> float:
        return sum(vector.bytes * self.times("written", vector) for vector in self.vectors)

    @property
    def granule(self) -> int:
        """What n must be a multiple of."""
        return self.site * math.lcm(*(max(vector.format.group, 1) for vector in self.vectors))

    def first_of_format(self, vector: Vector) -> int:
        return next(
            other.position
            for other in self.vectors
            if (other.format, other.elements) == (vector.format, vector.elements)
            and other.is_gathered == vector.is_gathered
        )

    def times(self, use: str, vector: Vector) -> int:
        """In how many passes the vector is "read" or "written"."""
        uses = (v for each in self.passes or [self] for v in each.vectors if v.name == vector.name)
        return sum(getattr(v, use) for v in uses)

    def positions_for(self, one_pass: Instance, role: str) -> list[int]:
        """Where the "vectors", "coefficients" or "results" of a pass are among the functor's.

        Carried value i is at -1 - i.
        """
        given = {each.name: each.position for each in getattr(self, role)}
        names = (each.name for each in getattr(one_pass, role))
        return [given[n] if n in given else -1 - int(n.removeprefix(CARRIED)) for n in names]

    def _add_parameter(self, parameter: VectorParameter | CoefficientParameter) -> Vector | Number:
        name = parameter.name
        if isinstance(parameter, CoefficientParameter):
            kind = parameter.node.kinds[self.variant]
            self.coefficients.append(Number(name, len(self.coefficients), kind, name))
            return self.coefficients[-1]
        own = self.variant.of_vector(parameter.own)
        vector = Vector(
            name,
            len(self.vectors),
            own,
            self._formats[name],
            read=any(n.op == "vector" and n.detail == name for n in self.definition.nodes),
            written=parameter.stored is not None,
            own_type=None if own.cxx == self.variant.cxx else qualified(own.cxx),
            shape=parameter.shape or (),
            is_gathered=parameter.is_gathered,
            is_table=name in self.definition.tables,
        )
        self.vectors.append(vector)
        return vector
