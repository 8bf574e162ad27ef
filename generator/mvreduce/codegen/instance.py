"""A functor in one variant, with every decision made: all that the templates see."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..ir.graph import Level, Node, reachable
from ..ir.model import CoefficientParameter, Functor, VectorParameter
from ..ir.passes import CARRIED, passes_of
from ..ir.ranges import safe_to_square, still_floats
from ..ir.variants import Kind, Variant
from . import code_size
from .expressions import Body, write
from .fusing import can_fuse, fused_passes

_MOST_TABLE_WORDS = 192  # the generated kernels assert that it fits abi/cuda.hpp


@dataclass(frozen=True)
class Vector:
    name: str
    position: int
    storage: Variant
    read: bool
    written: bool
    is_vector: bool = True
    own_type: str | None = None  # the C++ type of its elements, if that is not Tgpu

    @property
    def const(self) -> str:
        return "" if self.written else "const "


@dataclass(frozen=True)
class Number:
    """A coefficient or a result. `argument` is its name in the C function."""

    name: str
    position: int
    kind: Kind
    argument: str
    is_vector: bool = False

    @property
    def type(self) -> str:
        return self.kind.cxx.replace("math::", "mvr::math::")


@dataclass(frozen=True)
class CombinerCode:
    """A user's combiner."""

    name: str
    kind: Kind
    identity: Body
    combine: Body

    @classmethod
    def of(cls, name: str, variant: Variant, value: Node, identity: Body) -> CombinerCode:
        operands = {node: node.detail[0] for node in reachable([value]) if node.op == "operand"}
        combine = write([value], variant, operands, most_inlined=code_size.MOST_INLINED_OFTEN)
        return cls(name, value.kinds[variant], identity, combine)


@dataclass(frozen=True)
class Reduction:
    name: str
    kind: Kind  # of its terms
    reducer: str  # its C++ type
    node: Node
    is_floating_sum: bool = False  # reproducible mode bins it
    is_only_bins: bool = False  # it is then nothing but Bins<3>

    @property
    def is_indexed(self) -> bool:
        """Whether it takes each term's index too."""
        return self.node.detail.name in ("ArgMax", "ArgMin")

    @property
    def binned_terms(self) -> int:
        """The doubles that a binned sum keeps for each term; 0 if it is no floating sum."""
        return (2 if self.kind is Kind.COMPLEX else 1) if self.is_floating_sum else 0


@dataclass(frozen=True)
class Mode:
    name: str  # in C++'s Mode
    summation: str


PLAIN = Mode("plain", "reducers::Plain")
REPRODUCIBLE = Mode("reproducible", "reducers::Binned")


class Instance:
    """docs/templates.md lists the attributes that users' templates can rely on."""

    def __init__(self, functor: Functor, variant: Variant, owner: str = "user") -> None:
        self.owner = owner
        self.definition = functor
        self.variant = variant
        self.name = f"{functor.name}_{variant.suffix}"
        self.site = functor.site
        # The matrix units, which take the all-pairs form of an inner product, have no integers.
        self.is_inner_product = functor.is_inner_product and variant.kind is not Kind.INT
        self.has_pairs_kernel = functor.all_pairs and not self.is_inner_product

        self.vectors: list[Vector] = []
        self.coefficients: list[Number] = []
        self.parameters = [self._add_parameter(parameter) for parameter in functor.parameters]
        self.written = [vector for vector in self.vectors if vector.written]
        self.results = [
            Number(name, position, node.kinds[variant], functor.result_argument(name))
            for position, (name, node) in enumerate(functor.results.items())
        ]
        # The pairs of vectors for which it matters whether the caller passed the same one.
        self.pairs: list[tuple[str, str]] = [n.detail for n in functor.nodes if n.op == "same"]

        self.is_conditional = functor.condition is not None
        # Across ranks, the first pass finds the first index for all.
        self.uses_index = (functor.pass_of or functor).uses_index
        self.listings = (False, True) if self.vectors else (False,)  # whether it takes lists

        # The bits of a pass must not depend on whether it has loaded a value or computed it again.
        floats = [v.name for v in self.vectors if v.storage.is_single and not functor.pass_of]
        self._safe_to_square = safe_to_square(functor.nodes, floats)
        self._still_floats = still_floats(functor.nodes, floats, variant)
        self.combiners: list[CombinerCode] = []
        reductions = [self._reduction(i, node) for i, node in enumerate(functor.reductions)]
        self.vector_reductions = [r for r in reductions if r.node.level is Level.RESULT]
        self.site_reductions = [r for r in reductions if r.node.level is Level.SITE]
        self.element_terms = [r for r in reductions if r.node.args[0].level is Level.ELEMENT]
        self.site_terms = [r for r in reductions if r.node.args[0].level is Level.SITE]
        self.has_sums = any(r.is_floating_sum for r in reductions)
        self.modes = [PLAIN, REPRODUCIBLE] if self.has_sums else [PLAIN]
        self.has_only_sums = self.has_sums and all(r.is_only_bins for r in self.vector_reductions)
        self.binned_terms = sum(
            r.binned_terms for r in self.vector_reductions if r in self.element_terms
        )
        self.ordered = any(
            r.node.detail.combiner and not r.node.detail.combiner.commutes for r in reductions
        )

        passes = None if functor.pass_of else passes_of(functor)
        self.passes = [Instance(f, variant, owner) for f in passes.distinct] if passes else []
        self.repeated_passes = (
            [Instance(f, variant, owner) for f in passes.repeated] if passes else []
        )
        self.reduce_alike = not passes or passes.reduce_alike
        self.fused_passes = fused_passes(self.passes) if can_fuse(self.passes) else []

        self._leaves = {node: text for node in functor.nodes if (text := self._leaf(node))}
        value = "_accumulator.{}.value()" if self.inlines_reducers else "_value(_accumulator.{})"
        self._leaves |= {r.node: value.format(r.name) for r in reductions}
        stored = [vector.stored for vector in functor.vectors if vector.stored]
        self.element = self._write([*stored, *(r.node.args[0] for r in self.element_terms)])
        self.per_site = self._write([r.node.args[0] for r in self.site_terms])
        self.condition = self._write([functor.condition] if functor.condition else [])
        self.finaliser = self._write(list(functor.results.values()))

    @property
    def bytes_read(self) -> int:
        """For each element, over all the passes."""
        return sum(vector.storage.size * self.times("read", vector) for vector in self.vectors)

    @property
    def bytes_written(self) -> int:
        return sum(vector.storage.size * self.times("written", vector) for vector in self.vectors)

    def times(self, use: str, vector: Vector) -> int:
        """In how many passes the vector is "read" or "written"."""
        uses = (v for each in self.passes or [self] for v in each.vectors if v.name == vector.name)
        return sum(getattr(v, use) for v in uses)

    def positions_for(self, one_pass: Instance) -> dict[str, list[int]]:
        """Where each argument of a pass comes from, as detail::Pass has it."""
        parameters = {parameter.name: parameter.position for parameter in self.parameters}
        results = {result.name: result.position for result in self.results}

        def position(name: str, own: dict[str, int]) -> int:
            return own[name] if name in own else -1 - int(name.removeprefix(CARRIED))

        return {
            "vectors": [parameters[vector.name] for vector in one_pass.vectors],
            "coefficients": [position(c.name, parameters) for c in one_pass.coefficients],
            "results": [position(result.name, results) for result in one_pass.results],
        }

    @property
    def carried(self) -> int:
        """The most values that its passes hand on."""
        schedules = (self.passes, self.repeated_passes)
        return max(sum(len(each.results) for each in passes[:-1]) for passes in schedules)

    @property
    def held_packs(self) -> int:
        """The slots that the fused kernel needs for each row in shared memory."""
        slots = (slot for each in self.fused_passes for slot in each.leaves.values())
        return 1 + max(slots, default=-1)

    @property
    def has_indexed_reductions(self) -> bool:
        return any(reduction.is_indexed for reduction in self.vector_reductions)

    @property
    def packed_bytes(self) -> int:
        """The element size that sets the width of packs.

        Stores of over 16 bytes a thread would each fill half of a sector, and run at half speed.
        """
        smallest = min((vector.storage.size for vector in self.vectors), default=self.variant.size)
        return max((vector.storage.size for vector in self.written), default=smallest)

    @property
    def unrolls_sites(self) -> bool:
        """Whether a GPU thread holds a whole site in registers, or else loops over it in memory."""
        each = self.element.size if self.element.is_inlined else 0
        each += code_size.LOAD * len(self.vectors) + code_size.REDUCTION * len(self.element_terms)
        return self.site == 1 or self.site * each <= code_size.MOST_UNROLLED_SITE

    @property
    def inlines_reducers(self) -> bool:
        count = sum(
            code_size.REDUCTIONS_IN_VARIANCE if node.detail.name == "Variance" else 1
            for node in self.definition.reductions
        )
        return count <= code_size.MOST_INLINED_REDUCTIONS

    @property
    def traits(self) -> dict[str, int | bool]:
        """The fields of cuda::KernelTraits."""
        return {
            "site": self.site,
            "packed_bytes": self.packed_bytes,
            "bytes_read": self.bytes_read or self.packed_bytes,
            "bytes_moved": self.bytes_read + self.bytes_written or self.packed_bytes,
            "operations": len(self.definition.nodes),
            "only_reduces": self._only_reduces,
            "binned_terms": self.binned_terms,
        }

    @property
    def cuda_kernels(self) -> list[tuple[Mode, str]]:
        """The mode and form of each batched kernel.

        Each takes its time to compile, so only plain reductions, which gain most, get every form.
        """
        if self.passes:
            return []
        kernels = [(mode, "strided") for mode in self.modes]
        if self.definition.takes_repeats or not self.vectors:
            return kernels
        if not self.inlines_reducers:  # it spills, and gains nothing by the other forms
            return [*kernels, (PLAIN, "vectorised")]
        kernels += [
            (mode, "vectorised") for mode in self.modes if mode is PLAIN or self._only_reduces
        ]
        if self._only_reduces and not self.definition.pass_of:
            kernels.append((PLAIN, "thread_per_vector"))
        return kernels

    @property
    def _only_reduces(self) -> bool:
        return not self.written and self.site == 1

    @property
    def table_words(self) -> int:
        """The words that a launch carries, enough for the lists and coefficients of 12 vectors.

        More would slow every launch: 0.3 us for 600 bytes.
        """
        words = sum(2 if c.kind is Kind.COMPLEX else 1 for c in self.coefficients)
        return min(12 * (len(self.vectors) + words), _MOST_TABLE_WORDS)

    def arguments(self, element: str) -> str:
        """The arguments of INFUNC. `element` spells a vector's element, with {} for its name."""
        spelled = [
            element.format(p.name) if p.is_vector else f"{p.name}_value" for p in self.parameters
        ]
        return ", ".join([*spelled, "_at"])

    def coefficient_values(self, suffix: str) -> str:
        return ", ".join(coefficient.name + suffix for coefficient in self.coefficients)

    def term(self, reduction: Reduction) -> str:
        """How to take a reduction's term from `_terms`, the value of INFUNC."""
        return "_terms" if len(self.element_terms) == 1 else f"_terms.{reduction.name}"

    def _add_parameter(self, parameter: VectorParameter | CoefficientParameter) -> Vector | Number:
        name = parameter.name
        if isinstance(parameter, CoefficientParameter):
            kind = parameter.node.kinds[self.variant]
            self.coefficients.append(Number(name, len(self.coefficients), kind, name))
            return self.coefficients[-1]
        storage = self.variant.widened if parameter.double else self.variant
        read = any(node.op == "vector" and node.detail == name for node in self.definition.nodes)
        written = parameter.stored is not None
        own_type = None if storage is self.variant else storage.cxx.replace("math::", "mvr::math::")
        self.vectors.append(Vector(name, len(self.vectors), storage, read, written, True, own_type))
        return self.vectors[-1]

    def _reduction(self, position: int, node: Node) -> Reduction:
        reducer, term = node.detail, node.args[0]
        # Users' templates know the terms by these names.
        name = f"{'fold' if reducer.combiner else reducer.name.lower()}{position}"
        kind = term.kinds[self.variant]
        if combiner := reducer.combiner:
            identity = write([combiner.identity], self.variant, {})
            self.combiners.append(
                CombinerCode.of(f"Combiner{position}", self.variant, combiner.value, identity)
            )
            return Reduction(name, kind, f"reducers::Combined<Combiner{position}>", node)
        if reducer.name in ("Max", "Min", "ArgMax", "ArgMin"):
            kept = "float" if term in self._still_floats else kind.cxx
            return Reduction(name, kind, f"reducers::{reducer.name}<{kept}>", node)
        is_safe = reducer.name == "Norm" and term in self._safe_to_square
        cxx = "UnscaledNorm" if is_safe else reducer.name
        floating = kind is not Kind.INT
        return Reduction(
            name,
            kind,
            f"reducers::{cxx}<{kind.cxx}, Summation>",
            node,
            is_floating_sum=floating,
            is_only_bins=floating and reducer.name != "Variance",  # which also counts its terms
        )

    def _leaf(self, node: Node) -> str | None:
        match node.op:
            case "vector":
                return f"math::widened({node.detail})"
            case "coefficient":
                return str(node.detail)
            case "index":
                return "_at.index"
            case "same":
                return f"_at.same{self.pairs.index(node.detail)}"
            case "length":
                return f"(_n / {self.site})" if node.detail is Level.SITE else "_n"
        return None

    def _write(self, roots: Sequence[Node]) -> Body:
        most = code_size.MOST_INLINED_OFTEN if self.has_pairs_kernel else code_size.MOST_INLINED
        return write(roots, self.variant, self._leaves, self._safe_to_square, most)
