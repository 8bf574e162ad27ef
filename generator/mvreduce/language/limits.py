"""What a functor must be as a whole, once it has been traced."""

from __future__ import annotations

from ..ir.errors import FunctorError
from ..ir.kinds import Kind
from ..ir.layout import formats_in
from ..ir.model import Functor
from ..ir.operations import OPERATIONS
from ..ir.passes import passes_of
from .recorder import MAX_SITE_OPERATIONS

MAX_PARAMETERS = 32
MAX_REDUCTIONS = 32
MAX_PAIRED_REDUCTIONS = 4
MAX_GATHERED = 2048
MAX_IN_CONTRACTIONS = 2048  # values, each of which has a place in a GPU's shared memory
MAX_ENTRIES = 256  # of a functor's sums of arrays, and of its results


def check_whole(traced: Functor) -> None:
    if not traced.results and not any(vector.stored for vector in traced.vectors):
        raise FunctorError(
            f"{traced.name} returns nothing and writes no vector: is a return missing?",
            traced.location,
        )
    # Sums of integers are not kept as an array, and so count one by one.
    in_arrays = [n for n in traced.reductions if n.detail.in_array]
    floating = [n for n in in_arrays if Kind.INT not in n.args[0].kinds.values()]
    if max(len(traced.results), len(traced.reductions) - len(floating)) > MAX_REDUCTIONS:
        raise FunctorError(
            f"the functor is too large: over {MAX_REDUCTIONS} results or reductions",
            traced.location,
        )
    entries = sum(len(node.args) for node in traced.results.values() if node.op == "array")
    if max(entries, len(in_arrays)) > MAX_ENTRIES:
        raise FunctorError(
            f"the functor is too large: its array results have over {MAX_ENTRIES} entries",
            traced.location,
        )
    if traced.takes_sites:
        _check_sites(traced)
    if traced.all_pairs:
        _check_pairable(traced)
    for node in traced.reductions:
        if node.detail.site not in (0, traced.site):
            raise FunctorError(
                f"a functor has one size of site, not {node.detail.site} and {traced.site}",
                node.location,
            )
    for variant in traced.variants:
        formats_in(traced, variant)
    passes = passes_of(traced)
    for each in [*passes.distinct, *passes.aliased] if passes else []:
        if len(each.parameters) > MAX_PARAMETERS or len(each.results) > MAX_REDUCTIONS:
            raise FunctorError(
                f"the functor is too large: with the values that its passes hand on, one has over "
                f"{MAX_PARAMETERS} parameters or results",
                traced.location,
            )


def _check_sites(traced: Functor) -> None:
    if traced.is_ordered:
        cause = "a functor of sites needs combiners that commute: pass commutative=True if one does"
        raise FunctorError(cause, traced.location)
    if sum(node.op == "entry" for node in traced.nodes) > MAX_GATHERED:
        cause = f"the functor is too large: it gathers over {MAX_GATHERED} elements for each site"
        raise FunctorError(cause, traced.location)
    operations = [
        node
        for node in traced.nodes
        for _ in range(len(node.args) // 2 if node.op == "fused_sum" else node.op in OPERATIONS)
    ]
    if len(operations) > MAX_SITE_OPERATIONS:
        cause = f"the functor is too large: over {MAX_SITE_OPERATIONS} operations"
        raise FunctorError(cause, operations[MAX_SITE_OPERATIONS].location)
    held: set[object] = set()
    for node in (node for node in traced.nodes if node.op == "contraction"):
        held.update([node, *node.args])
        if len(held) > MAX_IN_CONTRACTIONS:
            cause = (
                f"the functor is too large: its contractions have over {MAX_IN_CONTRACTIONS} values"
            )
            raise FunctorError(cause, node.location)
    writes = any(vector.stored for vector in traced.vectors)
    if traced.weights and (writes or traced.condition or passes_of(traced)):
        cause = "a functor that projects has one pass and no only_if, and writes no vector"
        raise FunctorError(cause, traced.location)


def _check_pairable(traced: Functor) -> None:
    forms = [(vector.access, vector.own) for vector in traced.vectors]
    if len(traced.parameters) != 2 or traced.gathers or forms != [("In", ())] * 2:
        why = "two In vectors and no other parameter"
    elif len(traced.results) != 1:
        why = "one result"
    elif traced.takes_sites and not traced.weights:
        why = "plain vectors, or else a projection"
    elif any(node.detail.site for node in traced.reductions):
        why = "no reduction over sites"
    elif passes_of(traced):
        why = "one pass"
    elif not traced.weights and len(traced.reductions) > MAX_PAIRED_REDUCTIONS:
        why = f"at most {MAX_PAIRED_REDUCTIONS} reductions"
    else:
        return
    raise FunctorError(f"all_pairs needs a functor with {why}", traced.location)
