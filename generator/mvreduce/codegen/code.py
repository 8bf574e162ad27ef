"""Spells the mathematics of a functor in one variant in C++, for templates/kernel/."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

from ..ir.graph import Level, Node, reachable
from ..ir.kinds import Kind
from .analysis import entries
from .expressions import Writer, narrowed
from .instance import Instance
from .parts import Reduction
from .tuning import TUNING


class Code:
    """It has the body of each function in the functor's struct."""

    def __init__(self, functor: Instance) -> None:
        self._functor = functor
        definition, analysis = functor.definition, functor.analysis
        # The pairs of vectors for which it matters whether the caller passed the same one.
        self.pairs: list[tuple[str, str]] = [n.detail for n in definition.nodes if n.op == "same"]
        reducers = sum(
            TUNING["reductions_in_variance"] if r.node.detail.name == "Variance" else 1
            for r in analysis.reductions
        )
        self.inlines_reducers = reducers <= TUNING["max_inlined_reductions"]

        roots = [*analysis.outputs, *(r.term for r in functor.element_terms)]
        array_terms = [node.args[0] for node in analysis.array_sums.nodes]
        self._entries = [node for node in analysis.nodes if node.op == "entry"]
        writer = self._writer([*roots, *array_terms])
        self.gathering = writer.write(self._entries)
        # Conditions that hold for a whole vector, and nearly always come out the same way.
        needed = reachable([*roots, *array_terms], through_reductions=False)
        settled = list(filter(_is_predictable, needed))
        self.unusual = writer.write(settled)
        self.usually_true = [node.op == "not_equal" for node in settled]
        # The complex numbers from which the CPU can sum a term with fewer shuffles.
        self.factors = {r.name: own for r in functor.element_terms if (own := self._factors(r))}
        self.conjugated = {  # the products in which the CPU conjugates the first factor itself
            name for name, own in self.factors.items() if len(own) == 2 and own[0].op == "conjugate"
        }
        for name, (first, *second) in self.factors.items():
            roots += [first.args[0] if name in self.conjugated else first, *second]
        in_float = {node.detail for node in analysis.in_float if node.op == "vector"}
        whole_sites = {
            v.name: v.elements
            for v in functor.vectors
            if not v.storage.is_fixed and (v.storage.is_single or v.name not in in_float)
        }
        of_element = replace(writer, settled=settled, whole_sites=whole_sites)
        self.element = of_element.write(roots, array_terms)
        # A site in fixed point is measured before any of its values can be read back.
        self.scales = [
            (functor.variant.of_vector(node.detail).storage, writer.write(node.args))
            for node in writer.scales
        ]
        self.per_site = writer.write([r.term for r in analysis.site_terms])
        self.condition = writer.write([definition.condition] if definition.condition else [])
        # The array results that are sums as they stand, with the first real sum of each.
        firsts = {
            name: analysis.array_sums.first_of(node.args)
            for name, node in definition.results.items()
            if node.op == "array"
        }
        self.plain_sums = {name: first for name, first in firsts.items() if first is not None}
        computed = (
            node for name, node in definition.results.items() if name not in self.plain_sums
        )
        self.finaliser = writer.write([entry for node in computed for entry in entries(node)])

    @property
    def constants(self) -> dict[str, int | bool]:
        """Those of functors::Defaults in which the functor differs."""
        f = self._functor
        constants = {
            "site": f.site if f.site > 1 else 0,
            "reals": f.analysis.array_sums.reals,
            "scales": len(self.scales),
            "gathered_entries": len(self._entries),
            "held_places": self.element.held.places if self.element.held else 0,
            "has_short_body": self.element.size <= TUNING["max_short_body"] and not f.takes_sites,
            "fuses": f.fuses,
            "has_unusual_cases": bool(self.usually_true),
            "takes_sites": f.takes_sites,
            "is_componentwise": self._is_componentwise(),
            "reduces_sites": bool(f.analysis.site_reductions),
            "projects": f.weights is not None,
            "is_conditional": f.is_conditional,
            "is_ordered": f.ordered,
            "uses_index": f.uses_index,
            "finalises_with_coefficients": f.definition.finalises_with_coefficients,
            "has_block_form": f.definition.all_pairs,
        }
        return {name: value for name, value in constants.items() if value}

    def arguments(self, vector: str) -> str:
        """The arguments of INFUNC. `vector` spells a vector's element, with {} for its name."""
        spelled = [
            vector.format(p.name) if p.is_vector else f"_coefficients.{p.name}_value"
            for p in self._functor.parameters
        ]
        return ", ".join([*spelled, "_at"])

    def term(self, reduction: Reduction) -> str:
        """How to take a reduction's term from `_terms`, the value of INFUNC."""
        return "_terms" if len(self._functor.element_terms) == 1 else f"_terms.{reduction.name}"

    def _is_componentwise(self) -> bool:
        """Whether each entry that it stores or sums depends only on that entry of its sites."""
        f, analysis = self._functor, self._functor.analysis
        sizes = {vector.elements for vector in f.vectors}
        if len(sizes) != 1 or sizes == {1} or f.element_terms or f.weights or f.gathered:
            return False
        if self.element.held:
            return False
        (size,) = sizes
        roots = [*analysis.outputs, *(node.args[0] for node in analysis.array_sums.nodes)]
        return len(roots) % size == 0 and all(
            node.detail == position % size
            for position, root in enumerate(roots)
            for node in reachable([root], through_reductions=False)
            if node.op == "component"
        )

    def _factors(self, reduction: Reduction) -> tuple[Node, ...]:
        """The two factors of a sum's term, if that is a complex product or its real part.

        If the term is abs2(x) in double, this gives x alone. In float, its reducer takes x anyway.
        """
        f, term = self._functor, reduction.term
        product = term.args[0] if term.op == "real" else term
        is_sum = (
            reduction.reducer.startswith("reducers::Sum<") and reduction.node.level is Level.RESULT
        )
        is_abs2 = product.op == "abs2" and product not in f.analysis.in_float
        # In a functor with arrays, the CPU has already split each complex number into its parts.
        if not is_sum or not (product.op == "multiply" or is_abs2) or f.has_arrays or f.gathered:
            return ()
        are_alike = len({node in f.analysis.in_float for node in (term, *product.args)}) == 1
        are_complex = all(node.kinds[f.variant] is Kind.COMPLEX for node in product.args)
        vary = all(node.level is Level.ELEMENT for node in product.args)
        return product.args if are_alike and are_complex and vary else ()

    def _computed(self, node: Node, vector: str, element: str) -> str:
        """An element of this vector, in the precision in which the functor computes with it."""
        storage = next(v.storage for v in self._functor.vectors if v.name == vector)
        if storage.encoding and not storage.is_fixed:
            element = f"math::decoded({element})"
        if node not in self._functor.analysis.in_float or storage.kind is Kind.INT:
            return f"math::widened({element})"
        return element if storage.is_single else narrowed(element)

    def _leaf(self, node: Node) -> str | None:
        f = self._functor
        match node.op:
            case "vector" if f.takes_sites:
                return str(node.detail)  # which only its components use
            case "vector" | "component":
                name = node.args[0].detail if node.args else node.detail
                return self._computed(node, name, f"{name}[{node.detail}]" if node.args else name)
            case "own_site":
                return "_at.own_site"
            case "coefficient":
                return str(node.detail)
            case "index":
                return "_at.index"
            case "same":
                return f"_at.same{self.pairs.index(node.detail)}"
            case "length":
                return f"(_n / {f.site})" if node.detail is Level.SITE else "_n"
        return None

    def _writer(self, roots: list[Node]) -> Writer:
        f, analysis = self._functor, self._functor.analysis
        leaves = {node: text for node in analysis.nodes if (text := self._leaf(node))}
        value = "_accumulator.{}.value()" if self.inlines_reducers else "_value(_accumulator.{})"
        leaves |= {r.node: value.format(r.name) for r in analysis.reductions}
        leaves |= analysis.array_sums.values
        scales = [
            node
            for node in reachable(roots, through_reductions=False)
            if node.op == "stored" and len(node.args) == 1  # in a functor of sites it has its scale
            if f.variant.of_vector(node.detail).storage.is_fixed
        ]
        copies = "_once" if f.takes_sites else "_often" if f.has_pairs_kernel else ""
        max_inlined = TUNING["max_inlined_gathering" if f.gathered else f"max_inlined{copies}"]
        gathered = {
            node: self._computed(
                node, node.args[0].args[0].detail, f"{{}}.template at<{k}>({node.detail})"
            )
            for k, node in enumerate(self._entries)
        }
        return Writer(
            f.variant,
            leaves,
            analysis.safe_to_square,
            analysis.in_float,
            scales,
            max_inlined,
            entries=gathered,
        )


def _is_predictable(node: Node) -> bool:
    """A caller seldom passes one vector twice, or a coefficient that is exactly 0."""
    is_zero = any(arg.op == "constant" and arg.detail == 0 for arg in node.args)
    is_test = node.op in ("equal", "not_equal") and node.level is Level.COEFFICIENT
    return node.op == "same" or (is_test and is_zero)


code_of = cache(Code)
