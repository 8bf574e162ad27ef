"""The function form: call a function once on symbols, and make a Functor of what it did."""

from __future__ import annotations

import inspect
import textwrap
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any, overload

from ..ir.errors import FunctorError, Location
from ..ir.graph import Graph, Level, Node
from ..ir.kinds import Kind
from ..ir.layout import formats_in
from ..ir.macros import argument_name
from ..ir.model import CoefficientParameter, Functor, SkippedError, VectorParameter, run_definition
from ..ir.passes import passes_of
from ..ir.variants import FLOATING, VARIANTS, OwnVariant, Variant, Variants, parse_variants
from . import registry
from .names import check_arguments, check_identifier
from .review import review
from .symbols import In, InOut, Out, Real, Scalar, Value, Vector, node_of

MAX_PARAMETERS = 32
MAX_REDUCTIONS = 32
MAX_PAIRED_REDUCTIONS = 4

Function = Callable[..., Any]


@overload
def functor(function: Function, /) -> Functor: ...
@overload
def functor(
    *, name: str | None = ..., variants: Variants = ..., all_pairs: bool = ...
) -> Callable[[Function], Functor]: ...


def functor(
    function: Function | None = None,
    /,
    *,
    name: str | None = None,
    variants: Variants = FLOATING,
    all_pairs: bool = False,
) -> Functor | Callable[[Function], Functor]:
    """Define a functor by a function, under the function's name unless another is given."""

    def define(function: Function) -> Functor:
        source, location = source_of(function)
        doc = inspect.getdoc(function) or ""
        return trace(
            function, name or function.__name__, doc, source, location, variants, all_pairs
        )

    return define if function is None else define(function)


def source_of(function: Function) -> tuple[str, Location]:
    """The function's text from its `def` on, and where that stands."""
    if not inspect.isfunction(function):
        raise FunctorError("the decorator goes on a function, and takes its options by keyword")
    code = function.__code__
    try:
        lines = inspect.getsourcelines(function)[0]
    except OSError:  # made by exec
        lines = []
    start = next((i for i, line in enumerate(lines) if line.lstrip().startswith("def ")), 0)
    text = textwrap.dedent("".join(lines[start:])).rstrip()
    return text, Location(code.co_filename, code.co_firstlineno + start)


def trace(
    function: Function,
    name: str,
    doc: str,
    source: str,
    location: Location,
    variants: Variants,
    all_pairs: bool,
) -> Functor:
    check_identifier(name, "functor", location)
    graph = Graph(parse_variants(variants))
    hints = typing.get_type_hints(function, include_extras=True)
    symbols = _symbols(graph, function, hints, location)
    returned = run_definition(_refusing_to_skip, function, symbols)
    traced = Functor(
        name=name,
        doc=doc,
        source=source,
        location=location,
        variants=tuple(graph.variants),
        parameters=tuple(_parameter(key, symbol, location) for key, symbol in symbols.items()),
        results=_results(graph, returned, hints.get("return"), location),
        named_results=isinstance(returned, Mapping),
        function=function,
        all_pairs=all_pairs,
        condition=graph.condition,
    )
    _check_whole(traced)
    if all_pairs:
        _check_pairable(traced)
    check_arguments(traced)
    review(traced, graph, hints.get("return", Any))
    registry.add(traced)
    return traced


def _refusing_to_skip(function: Function, symbols: Mapping[str, Value]) -> Any:
    try:
        return function(*symbols.values())
    except SkippedError as error:
        cause = "the condition of only_if is always false"
        raise FunctorError(cause).with_traceback(error.__traceback__) from None


def _symbols(
    graph: Graph, function: Function, hints: dict[str, Any], location: Location
) -> dict[str, Value]:
    parameters = inspect.signature(function).parameters
    if len(parameters) > MAX_PARAMETERS:
        raise FunctorError(f"the functor is too large: over {MAX_PARAMETERS} parameters", location)
    symbols: dict[str, Value] = {}
    vectors: list[Vector] = []
    for name, parameter in parameters.items():
        check_identifier(name, "parameter", location)
        argument = argument_name(name, parameters)
        if parameter.kind > parameter.POSITIONAL_OR_KEYWORD:
            raise FunctorError(f"{name} must be a plain positional parameter", location)
        hint = hints.get(name)
        notes = getattr(hint, "__metadata__", ())
        role = typing.get_args(hint)[0] if notes else hint
        if role in (In, InOut, Out):
            own = _own_variant(graph, name, notes, location)
            symbols[argument] = role(graph, argument, own, vectors)
        elif hint in (Real, Scalar):
            kinds = Kind.REAL if hint is Real else graph.scalar
            symbols[argument] = Value(
                graph, graph.node("coefficient", Level.COEFFICIENT, kinds, (), argument)
            )
        else:
            raise FunctorError(f"{name} must be declared In, InOut, Out, Real or Scalar", location)
    if not symbols:
        raise FunctorError("a functor needs at least one parameter", location)
    return symbols


def _own_variant(
    graph: Graph, name: str, notes: Sequence[object], location: Location
) -> OwnVariant:
    """From what follows the access in `Annotated[Out, ...]`."""
    if "Double" in notes and not any(isinstance(note, Variant) for note in notes):
        return "Double"
    if not notes:
        return None
    own = VARIANTS.get(notes[0], notes[0]) if isinstance(notes[0], str) else notes[0]
    if len(notes) > 1 or not isinstance(own, Variant):
        raise FunctorError(
            f"{name} can be annotated with one Variant, or with one of {' '.join(VARIANTS)}",
            location,
        )
    for variant in graph.variants:
        if own.kind is not variant.kind:
            raise FunctorError(
                f"{name} is {own.kind.name.lower()} in its variant {own.suffix}, but the functor's "
                f"other vectors are {variant.kind.name.lower()} in variant {variant.suffix}: name "
                "the functor's variants",
                location,
            )
    return own


def _parameter(
    name: str, symbol: Value, location: Location
) -> VectorParameter | CoefficientParameter:
    if not isinstance(symbol, Vector):
        return CoefficientParameter(name, symbol.node)
    access = type(symbol).__name__
    if access != "In" and not symbol.written:
        raise FunctorError(
            f"{name} is {access}, but is never assigned: write {name}[:] = ..., "
            f"since a plain {name} = ... only moves the name",
            location,
        )
    if isinstance(symbol, Out) and symbol.missing_parts:
        (part,) = symbol.missing_parts
        raise FunctorError(f"{name} is Out, but {name}.{part} is never assigned", location)
    stored = symbol.node if symbol.written else None
    return VectorParameter(name, access, symbol.own, stored, tuple(symbol.versions))


def _results(graph: Graph, returned: Any, declared: Any, location: Location) -> dict[str, Node]:
    if returned is None:
        return {}
    if isinstance(returned, tuple | list):
        raise FunctorError("return several results as a dict, so that they have names", location)
    results = {}
    for name, value in (
        returned if isinstance(returned, Mapping) else {"result": returned}
    ).items():
        check_identifier(name, "result", location)
        node = node_of(graph, value)
        at = location if node.op == "vector" else node.location
        if node.level in (Level.ELEMENT, Level.SITE):
            raise FunctorError(
                f"{node.level.value} is used outside a reduction in the result {name!r}: "
                "put it in Sum(), Max() or another reduction",
                at,
            )
        if declared in (Real, float) and node.widest is Kind.COMPLEX:
            raise FunctorError(
                f"the result {name!r} is declared real, but its value is complex: take real()", at
            )
        least = dict.fromkeys(graph.variants, Kind.REAL if declared in (Real, float) else Kind.INT)
        least = graph.scalar if declared is Scalar else least
        results[name] = graph.convert(node, {v: max(least[v], node.kinds[v]) for v in least})
    return results


def _check_whole(traced: Functor) -> None:
    if not traced.results and not any(vector.stored for vector in traced.vectors):
        raise FunctorError(
            f"{traced.name} returns nothing and writes no vector: is a return missing?",
            traced.location,
        )
    if max(len(traced.results), len(traced.reductions)) > MAX_REDUCTIONS:
        raise FunctorError(
            f"the functor is too large: over {MAX_REDUCTIONS} results or reductions",
            traced.location,
        )
    for node in traced.reductions:
        if node.detail.site not in (0, traced.site):
            raise FunctorError(
                f"a functor has one size of site, not {node.detail.site} and {traced.site}",
                node.location,
            )
    for variant in traced.variants:
        formats_in(traced, variant)
    passes = passes_of(traced)
    for each in [*passes.distinct, *passes.repeated] if passes else []:
        if len(each.parameters) > MAX_PARAMETERS or len(each.results) > MAX_REDUCTIONS:
            raise FunctorError(
                f"the functor is too large: with the values that its passes hand on, one has over "
                f"{MAX_PARAMETERS} parameters or results",
                traced.location,
            )


def _check_pairable(traced: Functor) -> None:
    forms = [(vector.access, vector.own) for vector in traced.vectors]
    if len(traced.parameters) != 2 or forms != [("In", None)] * 2:
        why = "two In vectors and no other parameter"
    elif len(traced.results) != 1:
        why = "one result"
    elif any(node.detail.site for node in traced.reductions):
        why = "no reduction over sites"
    elif passes_of(traced):
        why = "one pass"
    elif len(traced.reductions) > MAX_PAIRED_REDUCTIONS:
        why = f"at most {MAX_PAIRED_REDUCTIONS} reductions"
    else:
        return
    raise FunctorError(f"all_pairs needs a functor with {why}", traced.location)
