"""einsum, to which all products of a site's arrays come down. It skips the entries that are 0."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...ir.errors import FunctorError
from ...ir.graph import Kinds, Level, Node
from ...ir.kinds import Kind
from ..recorder import Recorder
from ..symbols import Value
from .arrays import SiteArray, with_kinds
from .entries import number_of, times, total
from .paths import Outline, Path, path_for
from .shapes import positions, strides_of

MAX_PRODUCTS = 40_000  # in all the contractions of a functor
# A contraction of fewer products is always unrolled, and one of more never. Between the two it is
# unrolled while the functor has few operations, unless it reads a long site.
_ALWAYS_UNROLLED, _EVER_UNROLLED, _FEW_OPERATIONS = 100, 300, 700
# The bits of a turn: see numeric/loops.hpp.
_NEGATES_REAL, _NEGATES_IMAG, _SWAPS_PARTS = 1, 2, 4

Index = tuple[int, ...]


@dataclass(frozen=True)
class _Tensor:
    labels: str
    entries: dict[Index, Any]  # without the zeros
    kinds: Kinds


def einsum(subscripts: str, *operands: SiteArray, optimize: object = False) -> Any:
    inputs, output = _labels(subscripts, operands)
    lengths: dict[str, int] = {}
    for labels, operand in zip(inputs, operands, strict=True):
        for label, length in zip(labels, operand.shape, strict=True):
            if length > 1 and lengths.get(label, 1) not in (1, length):
                raise FunctorError(
                    f"the shapes {' and '.join(str(each.shape) for each in operands)} do not fit "
                    f"together: one axis has the lengths {lengths[label]} and {length}"
                )
            lengths[label] = max(length, lengths.get(label, 1))

    def view(labels: str, array: SiteArray, order: str) -> SiteArray:
        steps = list(zip(labels, array.shape, strides_of(array.shape), strict=True))
        step = {own: sum(s for label, n, s in steps if label == own and n > 1) for own in order}
        picks = positions([[k * step[x] for k in range(lengths[x])] for x in order])
        return array.picked(picks, tuple(lengths[x] for x in order))

    def indices(labels: str) -> list[Index]:
        ranges = [range(lengths[label]) for label in labels]
        positions(ranges)  # which refuses too many
        return list(itertools.product(*ranges))

    def tensor(labels: str, array: SiteArray) -> _Tensor:
        own = "".join(dict.fromkeys(labels))
        pairs = zip(indices(own), view(labels, array, own).entries, strict=True)
        return _Tensor(own, {i: x for i, x in pairs if number_of(x) != 0}, array.kinds)

    graph = operands[0].graph
    if len(operands) == 1 and output and len(output) == len(lengths):  # nothing is summed
        return operands[0].view_or_copy("einsum", view(inputs[0], operands[0], output))
    tensors = list(map(tensor, inputs, operands))
    one = _Tensor("", {(): 1}, dict.fromkeys(graph.variants, Kind.INT))

    def along(path: Path, needed: str) -> _Tensor:
        """`needed` has the labels of the result, and of the operands that are not on this path."""
        if isinstance(path, int):
            return one if path < 0 else tensors[path]
        first, second = path
        left = along(first, needed + labels_on(second))
        return _contracted(graph, left, along(second, needed + left.labels), needed)

    def labels_on(path: Path) -> str:
        return (
            inputs[path] * (path >= 0) if isinstance(path, int) else "".join(map(labels_on, path))
        )

    outlines = [
        Outline(t.labels, len(t.entries), all(number_of(x) is not None for x in t.entries.values()))
        for t in tensors
    ]
    whole = along(path_for(outlines, output, lengths), output)
    sums = [whole.entries.get(index, 0) for index in indices(output)]
    made = SiteArray.of(graph, sums, tuple(lengths[x] for x in output), whole.kinds)
    are_truths = all(Kind.BOOL in operand.kinds.values() for operand in operands)
    return made != 0 if are_truths else +made


def _contracted(graph: Recorder, left: _Tensor, right: _Tensor, needed: str) -> _Tensor:
    """Each sum takes its terms in the row-major order of the labels that are summed."""
    present = "".join(dict.fromkeys(left.labels + right.labels))
    kept = "".join(label for label in dict.fromkeys(needed) if label in present)
    order = kept + "".join(label for label in present if label not in kept)
    shared = [label for label in left.labels if label in right.labels]
    in_left, in_right = ([t.labels.index(label) for label in shared] for t in (left, right))
    sources = [(left.labels + right.labels).index(label) for label in order]

    partners = defaultdict(list)
    for j in right.entries:
        partners[tuple(j[k] for k in in_right)].append(j)
    matches = [(i, partners[tuple(i[k] for k in in_left)]) for i in left.entries]
    products = sum(len(found) for _, found in matches)
    graph.products += products
    if graph.products > MAX_PRODUCTS:
        raise FunctorError(
            f"the functor is too large: its contractions need over {MAX_PRODUCTS} products a site"
        )
    terms = sorted((tuple((i + j)[k] for k in sources), i, j) for i, js in matches for j in js)

    kinds = {v: max(left.kinds[v], right.kinds[v], Kind.INT) for v in graph.variants}
    is_large = products > _EVER_UNROLLED or (
        products >= _ALWAYS_UNROLLED
        and (graph.operations > _FEW_OPERATIONS or _reads_long_site(graph, left, right))
    )
    are_floats = _is_of_floats(left) and _is_of_floats(right)
    sums = {}
    for index, group in itertools.groupby(terms, lambda term: term[0][: len(kept)]):
        pairs = [(left.entries[i], right.entries[j]) for _, i, j in group]
        if are_floats and is_large:
            sums[index] = _in_loop(graph, pairs, kinds)
        elif are_floats and graph.gathers:
            sums[index] = _fused(graph, pairs, kinds)
        else:
            # Each sum is finished before the next begins, which leaves few values in registers.
            sums[index] = with_kinds(graph, total(graph, (times(graph, *p) for p in pairs)), kinds)
    return _Tensor(kept, {i: x for i, x in sums.items() if number_of(x) != 0}, kinds)


def _is_of_floats(tensor: _Tensor) -> bool:
    """Whether its entries are floating values of the site, in every variant."""
    return min(tensor.kinds.values()) >= Kind.REAL and all(
        isinstance(x, Value) and x.node.level is Level.ELEMENT for x in tensor.entries.values()
    )


def _reads_long_site(graph: Recorder, *tensors: _Tensor) -> bool:
    nodes = (x.node for t in tensors for x in t.entries.values() if isinstance(x, Value))
    bases = (_unturned(node)[0] for node in nodes)
    return any(x.op == "component" and x.args[0].detail in graph.long_sites for x in bases)


def _fused(graph: Recorder, pairs: Sequence[tuple[Value, Value]], kinds: Kinds) -> Value:
    for _ in pairs:
        graph.count_operation()
    factors = [x.node for pair in pairs for x in pair]
    return Value(graph, graph.node("fused_sum", Level.ELEMENT, kinds, factors))


def _in_loop(graph: Recorder, pairs: Sequence[tuple[Value, Value]], kinds: Kinds) -> Value:
    factors, turns = zip(*(_unturned(x.node) for pair in pairs for x in pair), strict=True)
    return Value(graph, graph.node("contraction", Level.ELEMENT, kinds, factors, turns))


def _unturned(node: Node) -> tuple[Node, int]:
    """The value that it is a turn of, and that turn. A product with i is as `times` makes it."""
    inner = node.args[0] if node.op in ("negative", "conjugate") else None
    if node.op == "with_imag" and node.args[0].op == "with_real":
        x, new_real = node.args[0].args
        parts = [(each.op, each.args) for each in (*new_real.args, node.args[1])]
        if new_real.op == "negative" and parts == [("imag", (x,)), ("real", (x,))]:
            inner = x
    if inner is None or inner.kinds != node.kinds:
        return node, 0
    base, turn = _unturned(inner)
    if node.op != "with_imag":
        return base, turn ^ _NEGATES_IMAG ^ (_NEGATES_REAL if node.op == "negative" else 0)
    of_real = 0 if turn & _NEGATES_IMAG else _NEGATES_REAL
    of_imag = _NEGATES_IMAG if turn & _NEGATES_REAL else 0
    return base, of_real | of_imag | (~turn & _SWAPS_PARTS)


def _labels(subscripts: str, operands: Sequence[SiteArray]) -> tuple[list[str], str]:
    """A letter for each axis of each operand and of the result. Digits stand for those of `...`."""
    term = r"[A-Za-z]*(?:\.\.\.)?[A-Za-z]*"
    text = subscripts.replace(" ", "") if isinstance(subscripts, str) else "?"
    left, arrow, output = text.partition("->")
    if not re.fullmatch(rf"{term}(,{term}){{{len(operands) - 1}}}(->{term})?", text):
        raise FunctorError(f"{subscripts!r} are not einsum's subscripts for {len(operands)} arrays")
    inputs = []
    for labels, operand in zip(left.split(","), operands, strict=True):
        dots = max(operand.ndim - len(labels) + 3, 0)
        inputs.append(labels.replace("...", "9876543210"[10 - dots :]))
        if len(inputs[-1]) != operand.ndim:
            raise FunctorError(f"the subscripts {labels!r} do not fit the shape {operand.shape}")
    every = "".join(inputs)
    digits = "".join(sorted(set(filter(str.isdigit, every)), reverse=True))
    once = "".join(sorted(x for x in every if x.isalpha() and every.count(x) == 1))
    output = (output if arrow else f"...{once}").replace("...", digits)
    if len(set(output)) < len(output) or not set(digits) <= set(output) <= set(every):
        raise FunctorError(
            f"the result of {subscripts!r} repeats an axis, or has one of no operand"
        )
    return inputs, output
