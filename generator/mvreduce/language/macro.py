"""The macro form: a C expression in the elements `a` and `b`, summed over the vector."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from typing import Any

from ..ir.errors import FunctorError, Location, here
from ..ir.graph import MAX_OPERATIONS
from ..ir.model import Functor
from ..ir.operations import OPERATIONS
from ..ir.variants import FLOATING, Kind, parse_variants
from . import functions
from .reductions import Sum
from .symbols import In, Value
from .tracing import trace

_TOKEN = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?[fF]?|\w+|[<>=!]=|&&|\|\||\S")
_NUMBER = re.compile(r"\.?\d")


def _divide(a: Any, b: Any) -> Any:
    """As in C, a quotient of integers is cut towards zero."""
    if _kind(a) > Kind.INT or _kind(b) > Kind.INT:
        return a / b
    return abs(a) // abs(b) * (1 - 2 * ((a < 0) ^ (b < 0)))


def _number(truth: Any) -> Any:
    return truth * 1


def _compare(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda a, b: _number(compare(a, b))


def _kind(x: Any) -> Kind:
    if isinstance(x, Value):
        return x.node.widest
    letter = x.dtype.kind if hasattr(x, "dtype") else "i" if isinstance(x, int) else "f"
    return {"c": Kind.COMPLEX, "f": Kind.REAL}.get(letter, Kind.INT)


def _real(x: Any, macro: str) -> Any:
    if _kind(x) is Kind.COMPLEX:
        raise FunctorError(f"INFUNC gives {macro} a complex value where it takes a real one")
    return x


# By rising precedence.
_BINARY: tuple[dict[str, Callable[[Any, Any], Any]], ...] = (
    {"||": _compare(lambda a, b: (a != 0) | (b != 0))},
    {"&&": _compare(lambda a, b: (a != 0) & (b != 0))},
    {"==": _compare(operator.eq), "!=": _compare(operator.ne)},
    {
        "<": _compare(operator.lt),
        ">": _compare(operator.gt),
        "<=": _compare(operator.le),
        ">=": _compare(operator.ge),
    },
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": _divide},
)
_UNARY: dict[str, Callable[[Any], Any]] = {
    "-": operator.neg,
    "+": lambda a: a,
    "!": lambda a: _number(a == 0),
}
_CALLS: dict[str, tuple[int, Callable[..., Any]]] = {
    "ADD": (2, operator.add),
    "NEG": (1, operator.neg),
    "MULTT": (2, operator.mul),
    "MULTD": (2, lambda a, d: a * _real(d, "MULTD")),
    "MULDT": (2, lambda d, a: _real(d, "MULDT") * a),
    "CONJ": (1, functions.conj),
    "REAL": (1, functions.real),
    "IMAG": (1, functions.imag),
    "fabs": (1, abs),
    "abs": (1, abs),
    "pow": (2, operator.pow),
    "fmax": (2, lambda a, b: functions.where(functions.isnan(b) | (a > b), a, b)),
    "fmin": (2, lambda a, b: functions.where(functions.isnan(b) | (a < b), a, b)),
}
_CALLS |= {
    name.replace("arc", "a"): (OPERATIONS[name].arity, getattr(functions, name))
    for name in """sqrt hypot exp expm1 log log2 log10 log1p sin cos tan sinh cosh tanh
        arcsin arccos arctan arctan2 floor ceil copysign""".split()
}


class _Evaluator:
    """Evaluates the expression as it reads it, on symbols or on NumPy arrays."""

    def __init__(self, tokens: list[str], elements: dict[str, Any]) -> None:
        self._pending = ["", *reversed(tokens)]
        self._elements = elements
        self._calls = dict(_CALLS)
        self._calls["MAKED"] = (1, lambda d: self._as_element(_real(d, "MAKED")))

    def term(self) -> Any:
        value = self._conditional()
        self._expect("")
        is_vector = isinstance(value, Value) or getattr(value, "ndim", 0) > 0
        if not is_vector:
            return self._as_element(value)
        is_promoted = _kind(value) < Kind.REAL <= _kind(self._elements["a"])
        return value * 1.0 if is_promoted else value

    def _as_element(self, value: Any) -> Any:
        return functions.where(True, value, self._elements["a"])

    def _accept(self, token: str) -> bool:
        found = self._pending[-1] == token
        if found:
            self._pending.pop()
        return found

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise self._unexpected(repr(token) if token else "an operator")

    def _unexpected(self, wanted: str) -> FunctorError:
        found = repr(self._pending[-1]) if self._pending[-1] else "its end"
        return FunctorError(f"INFUNC has {found} where {wanted} should be")

    def _conditional(self) -> Any:
        condition = self._binary(0)
        if not self._accept("?"):
            return condition
        chosen = self._conditional()
        self._expect(":")
        other = self._conditional()
        if isinstance(condition, int | float):
            return chosen if condition else other
        return functions.where(condition != 0, chosen, other)

    def _binary(self, precedence: int) -> Any:
        if precedence == len(_BINARY):
            return self._operand()
        value = self._binary(precedence + 1)
        while self._pending[-1] in _BINARY[precedence]:
            combine = _BINARY[precedence][self._pending.pop()]
            value = combine(value, self._binary(precedence + 1))
        return value

    def _operand(self) -> Any:
        token = self._pending[-1]
        if not re.match(r"[\w(+!-]|\.\d", token):
            raise self._unexpected("a value")
        self._pending.pop()
        if token in _UNARY:
            return _UNARY[token](self._operand())
        if token == "(":
            value = self._conditional()
            self._expect(")")
            return value
        if _NUMBER.match(token):
            return int(token) if token.isdigit() else float(token.rstrip("fF"))
        return self._elements[token] if token in self._elements else self._call(token)

    def _call(self, name: str) -> Any:
        if name not in self._calls:
            known = ", ".join(["a", "b", *sorted(self._calls)])
            raise FunctorError(f"INFUNC has the unknown name {name!r}; it can use {known}")
        self._expect("(")
        operands = [self._conditional()]
        while self._accept(","):
            operands.append(self._conditional())
        self._expect(")")
        arity, function = self._calls[name]
        if len(operands) != arity:
            raise FunctorError(f"{name} takes {arity} operands, and INFUNC gives {len(operands)}")
        return function(*operands)


def macro_functor(
    *, INNAME: str, INFUNC: str, doc: str = "", variants: str = FLOATING, all_pairs: bool = False
) -> Functor:
    """Define the sum of `INFUNC` over `a` from the vector x and, if it is named, `b` from y."""
    if not isinstance(INFUNC, str) or not isinstance(doc, str):
        raise FunctorError("INFUNC and doc must be strings")
    tokens = _TOKEN.findall(INFUNC)
    is_integer = {variant.kind is Kind.INT for variant in parse_variants(variants)}
    if "/" in tokens and len(is_integer) > 1:
        raise FunctorError(
            "C's / means another thing on integers: give them a functor of their own"
        )
    if len(tokens) > 4 * MAX_OPERATIONS:
        raise FunctorError(f"the functor is too large: over {MAX_OPERATIONS} operations")

    def of_one(x: In) -> Any:
        return Sum(_Evaluator(tokens, {"a": x}).term())

    def of_two(x: In, y: In) -> Any:
        return Sum(_Evaluator(tokens, {"a": x, "b": y}).term())

    source = f"macro_functor(INNAME={INNAME!r}, INFUNC={INFUNC!r})"
    function = of_two if "b" in tokens else of_one
    return trace(
        function, INNAME, doc, source, here() or Location("<string>", 1), variants, all_pairs
    )
