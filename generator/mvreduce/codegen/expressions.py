"""Writes parts of a functor's graph as C++ statements."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..ir.graph import Node, reachable
from ..ir.kinds import Kind
from ..ir.operations import OPERATIONS
from ..ir.variants import Variant
from .code_size import size_of
from .contractions import Form, Held, Loops, in_rounds
from .tuning import TUNING

_LONGEST_INLINE = 60
# With C++'s own operators, integers would not wrap around, and nvcc could fuse a product.
_NEVER_BARE = {Kind.INT: ("add", "subtract", "multiply", "negative"), Kind.REAL: ("multiply",)}
_ALSO_ON_FLOATS = frozenset("multiply abs2 absolute".split())
_IN_SINGLE_HPP = _ALSO_ON_FLOATS | frozenset(
    "add subtract divide negative real imag conjugate with_real with_imag where".split()
)


@dataclass(frozen=True)
class Body:
    """Statements that define temporaries, and then an expression for each value asked for."""

    statements: list[str]
    values: list[str]
    size: int = 0  # as code_size.py counts
    is_inlined: bool = True
    held: Held | None = None  # if it has loops

    @property
    def linkage(self) -> str:
        """How to declare the function that holds it."""
        return "MVR_INLINE" if self.is_inlined else "MVR_OUT_OF_LINE"


@dataclass(frozen=True)
class Writer:
    """Writes the nodes of one functor in one variant."""

    variant: Variant
    leaves: Mapping[Node, str]  # the parameters, reductions and others that the code is given
    safe_to_square: Collection[Node] = ()
    in_float: Collection[Node] = ()
    scales: Sequence[Node] = ()  # the stores in fixed point that are read back
    max_inlined: int = TUNING["max_inlined"]
    settled: Collection[Node] = ()  # the conditions whose value is known if `_at.is_usual`
    # How each entry of a gathered site is read, with {} for that site.
    entries: Mapping[Node, str] = field(default_factory=dict)
    # The elements of each parameter whose site a loop may copy as it is.
    whole_sites: Mapping[str, int] = field(default_factory=dict)

    def write(self, roots: Sequence[Node], array_terms: Sequence[Node] = ()) -> Body:
        """The values of `array_terms` follow those of `roots`, unless the body has loops."""
        variant, leaves = self.variant, self.leaves
        nodes = reachable([*roots, *array_terms], through_reductions=False)
        nodes = _with_late_loads(nodes) if self.entries else nodes
        contractions = [node for node in nodes if node.op == "contraction"]
        factors = dict.fromkeys(arg for node in contractions for arg in node.args)
        to_hold = factors | dict.fromkeys(array_terms if contractions else ())
        roots = roots if contractions else [*roots, *array_terms]
        others = (n for n in nodes if n not in leaves and n.op != "contraction")
        uses = Counter([*roots, *to_hold, *(arg for n in others for arg in n.args)])
        uses -= Counter(n.args[1] for n in nodes if _is_read_from_table(n))
        text: dict[Node, str] = {}
        statements: list[str] = []
        size = sum(size_of(node, variant) for node in nodes if node not in leaves)
        is_inlined = size <= self.max_inlined
        # Long arithmetic has one copy of each long operation, which it calls.
        long = (n for n in nodes if size_of(n, variant) > TUNING["max_inlined_operation"])
        has_own_code = (n for n in long if n.op in OPERATIONS and not self._has_float_form(n))
        called = set() if is_inlined else set(has_own_code)
        definitions = sorted({_definition(node.op) for node in called})
        has_scales = any(node.op == "scale" for node in nodes)
        loops = Loops(statements, factors, self.whole_sites)

        def from_place(node: Node) -> str:
            return f"math::held<{self.type_of(node)}>(_team, {loops.place_of(node)})"

        for node in in_rounds(nodes):
            if node.op != "contraction" or not all(arg in text for arg in node.args):
                text |= {done: from_place(done) for done in loops.write()}
            if node.op == "contraction":
                loops.add(node, self._form_of(node))
                continue
            if loops.place_of(node) is not None:
                text[node] = from_place(node)
                continue
            text[node] = leaves.get(node) or self._expression(node, text, node in called)
            if node in self.settled:
                is_true = node.op == "not_equal"
                text[node] = (
                    f"({'_at.is_usual ||' if is_true else '!_at.is_usual &&'} {text[node]})"
                )
            is_plain = node.op == "constant" or not text[node] or text[node].isidentifier()
            # A vector's new value has a name, since its old one is gone once any is assigned.
            is_named = uses[node] > 1 or len(text[node]) > _LONGEST_INLINE or node in roots
            if is_named and not is_plain:
                name = f"_t{len(statements)}"
                # A scale may have been all that needed this value, and only fixed point has one.
                unused = "[[maybe_unused]] " * has_scales
                statements.append(
                    f"{unused}const {self.type_of(node)} {name} = {_bare(text[node])};"
                )
                text[node] = name
            if node in to_hold:
                loops.hold(node, self._as(self.type_of(node), node, text[node]))
        text |= {done: from_place(done) for done in loops.write()}
        held = None
        if contractions:
            parts = [(n, k) for n in array_terms for k in range(1 + self._is_complex(n))]
            held = loops.finish(self._widest([*to_hold, *contractions]), parts)
        values = [text[root] for root in roots]
        return Body([*definitions, *statements], values, size, is_inlined, held)

    def _is_complex(self, node: Node) -> bool:
        return node.kinds[self.variant] is Kind.COMPLEX

    def _widest(self, nodes: Sequence[Node]) -> str:
        kind = max(node.kinds[self.variant] for node in nodes)
        return kind.in_float if all(map(self.is_float, nodes)) else kind.cxx

    def _as(self, type_name: str, node: Node, text: str) -> str:
        kind = node.kinds[self.variant]
        return _bare(self._converted(node, text, kind, type_name == kind.in_float))

    def _fused_sum(self, node: Node, text: Mapping[Node, str]) -> str:
        factors = [
            _bare(self._converted(x, text[x], x.kinds[self.variant], self.is_float(node)))
            for x in node.args
        ]
        total = f"math::no_terms<{self.type_of(node)}>()"
        for a, b in zip(factors[::2], factors[1::2], strict=True):
            total = f"math::multiply_add({total}, {a}, {b})"
        return total

    def _form_of(self, node: Node) -> Form:
        """Its terms are spelled as those of an unrolled sum would be, and so have the same bits."""
        sides = node.args[::2], node.args[1::2]
        a, b = (replace(side[0], op="factor") for side in sides)
        product = replace(node, op="multiply", args=(a, b))
        so_far = replace(node, op="factor")
        floats = [x for x, side in zip((a, b), sides, strict=True) if all(map(self.is_float, side))]
        own = replace(self, in_float=[*floats, *[product, so_far] * self.is_float(node)])
        term = own._expression(product, {a: "_a", b: "_b"}, False)
        total = replace(node, op="add", args=(so_far, product))
        own = replace(own, in_float=[*own.in_float, *[total] * self.is_float(node)])
        value = _bare(own._expression(total, {so_far: "_sum", product: term}, False))
        left, right, of_sum = (own.type_of(x) for x in (a, b, so_far))
        step = f"[]({of_sum} _sum, {left} _a, {right} _b) {{ return {value}; }}"
        return Form(left, right, of_sum, step)

    def is_float(self, node: Node) -> bool:
        """Whether its value is a float or a pair of them."""
        return node in self.in_float and node.kinds[self.variant] >= Kind.REAL

    def type_of(self, node: Node) -> str:
        kind = node.kinds[self.variant]
        if node.op in ("scale", "gathered"):
            return "auto"
        return kind.in_float if node in self.in_float else kind.cxx

    def _has_float_form(self, node: Node) -> bool:
        """Whether numeric/single.hpp has the operation. Others on complex values go by double."""
        if node not in self.in_float or node.op not in _IN_SINGLE_HPP:
            return False
        widest = max(arg.kinds[self.variant] for arg in (node, *node.args))
        return widest is Kind.COMPLEX or (widest is Kind.REAL and node.op in _ALSO_ON_FLOATS)

    def _converted(self, arg: Node, text: str, kind: Kind, to_float: bool) -> str:
        """`arg` as a value of this kind and precision."""
        to_float = to_float and kind >= Kind.REAL
        if self.is_float(arg):
            text = text if to_float else f"math::widened({_bare(text)})"
        if arg.op == "constant":
            text = literal(arg.detail, kind)
        elif arg.kinds[self.variant] is not kind:
            text += ".re" * (arg.kinds[self.variant] is Kind.COMPLEX)
            return f"math::to<{kind.in_float if to_float else kind.cxx}>({_bare(text)})"
        return narrowed(text) if to_float and not self.is_float(arg) else text

    def _expression(self, node: Node, text: Mapping[Node, str], is_called: bool) -> str:
        variant, kind, in_float = self.variant, node.kinds[self.variant], node in self.in_float
        if node.op == "constant":
            return literal(node.detail, kind)
        if node.op == "convert":
            return self._converted(node.args[0], text[node.args[0]], kind, in_float)
        if node.op == "fused_sum":
            return self._fused_sum(node, text)
        if node.op == "gathered":
            # An entry of a table keeps its 32 bits, which spares the GPU instructions.
            number = _bare(text[node.args[1]])
            if _is_read_from_table(node):
                number = f"{node.args[1].args[0].detail}[{node.args[1].detail}]"
            return f"{text[node.args[0]]}.site({number})"
        if node.op == "entry":
            return self.entries[node].format(text[node.args[0]])
        if node.op == "stored":
            return self._stored(node, *(text[arg] for arg in node.args))
        if node.op == "scale":
            storage, values = variant.of_vector(node.detail).storage, map(text.get, node.args)
            return (
                f"math::scale_of<{storage.integer}>({', '.join(map(str, values))})"
                * storage.is_fixed
            )
        kinds = OPERATIONS[node.op].operand_kinds([arg.kinds[variant] for arg in node.args])
        has_float_form = self._has_float_form(node)
        takes_floats = in_float and (has_float_form or Kind.COMPLEX not in kinds)
        operands = [
            self._converted(arg, text[arg], wanted, takes_floats)
            for arg, wanted in zip(node.args, kinds, strict=True)
        ]
        if (
            node.op == "absolute"
            and kinds == [Kind.COMPLEX]
            and node.args[0] in self.safe_to_square
        ):
            return f"math::{'single::' * in_float}unscaled_absolute({_bare(operands[0])})"
        if has_float_form:
            return f"math::single::{node.op}({', '.join(map(_bare, operands))})"
        value = self._operation(node, operands, is_called)
        is_operator = value.startswith("(") and takes_floats
        return narrowed(value) if self.is_float(node) and not is_operator else value

    def _operation(self, node: Node, operands: Sequence[str], is_called: bool) -> str:
        variant, kind, operation = self.variant, node.kinds[self.variant], OPERATIONS[node.op]
        if is_called:
            return f"_call_{node.op}({', '.join(map(_bare, operands))})"
        if kind is Kind.BOOL and node.op == "multiply":
            operation = OPERATIONS["bitwise_and"]
        elif node.op == "size_key" and (variant.storage.is_single or not variant.is_complex):
            operation = OPERATIONS["add"]  # these parts of an element cannot overflow their sum
        elif node.op in _NEVER_BARE.get(kind, ()):
            return f"math::{node.op}({', '.join(map(_bare, operands))})"
        if kind is Kind.BOOL and operation.name.startswith("bitwise"):  # C++ would give an int
            return f"static_cast<bool>{operation.cxx.format(*operands)}"
        is_call = operation.cxx.startswith("math::")
        return operation.cxx.format(*(map(_bare, operands) if is_call else operands))

    def _stored(self, node: Node, text: str, scale: str = "") -> str:
        """The value that a vector holds once `text` has been assigned to it."""
        arg, storage = node.args[0], self.variant.of_vector(node.detail).storage
        if storage.kind is Kind.INT:
            return f"math::widened(math::to<{storage.cxx}>({_bare(text)}))"
        in_float = node in self.in_float
        value = self._converted(arg, text, storage.kind, in_float or bool(storage.encoding))
        if not storage.encoding:
            is_rounded = storage.is_single and not in_float
            return f"math::rounded_to_float({_bare(value)})" if is_rounded else value
        if storage.is_fixed:
            scale = scale or f"_at.scale{self.scales.index(node)}"
            value = f"math::rounded_to_scale({_bare(value)}, {scale})"
        else:
            value = f"math::decoded(math::encoded<{storage.cxx}>({_bare(value)}))"
        return value if in_float else f"math::widened({value})"


def _is_read_from_table(node: Node) -> bool:
    """Whether it is a gathered site whose number is an entry of a site."""
    return node.op == "gathered" and node.args[1].op == "component"


def _with_late_loads(nodes: Sequence[Node]) -> list[Node]:
    """Each load from a site comes just before its first use, and so holds a register no longer."""
    loads = {node for node in nodes if node.op in ("component", "entry")}
    ordered = []
    for node in (node for node in nodes if node not in loads):
        ordered += [*(arg for arg in node.args if arg in loads), node]
    return list(dict.fromkeys([*ordered, *nodes]))


def narrowed(expression: str) -> str:
    return f"math::single::narrowed({_bare(expression)})"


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


def literal(value: complex, kind: Kind) -> str:
    if kind is Kind.BOOL:
        return "true" if value else "false"
    if kind is Kind.INT:
        return "(math::min_integer)" if value == -(2**63) else f"std::int64_t{{{int(value.real)}}}"
    if kind is Kind.COMPLEX:
        return f"math::Z{{{literal(value.real, Kind.REAL)}, {literal(value.imag, Kind.REAL)}}}"
    number = float(value.real)
    if math.isnan(number):
        return "math::nan"
    size = "math::infinity" if math.isinf(number) else repr(abs(number))
    return f"(-{size})" if math.copysign(1, number) < 0 else size
