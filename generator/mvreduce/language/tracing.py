"""The function form: call a function on symbols, and make a Functor of what it did."""

from __future__ import annotations

import inspect
import textwrap
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast, overload

from ..ir.errors import FunctorError, Location
from ..ir.graph import Level, Node, reachable
from ..ir.kinds import Kind
from ..ir.macros import argument_name
from ..ir.model import CoefficientParameter, Functor, SkippedError, VectorParameter, run_definition
from ..ir.variants import FLOATING, VARIANTS, OwnVariant, Variant, Variants, parse_variants
from . import registry
from .annotations import resolved_annotations
from .limits import MAX_PARAMETERS, check_whole
from .names import check_identifier, check_names
from .numpy_names import NumPyRecorder
from .recorder import Recorder
from .reductions import Projection
from .retracing import Retraced
from .review import review
from .sites.arrays import as_array
from .sites.gathered import Gathered, GatheredField
from .sites.on_numpy import OnVectors
from .sites.parameters import SiteShape, SiteVector, Weights
from .symbols import In, InOut, Out, Real, Scalar, Value, Vector, is_array, node_of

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
    # Kept, because a later trace cannot see the local variables that the annotations may use.
    function.__annotations__ = resolved_annotations(function, location)
    graph = NumPyRecorder(parse_variants(variants))
    traced = _record(graph, function, name, doc, source, location, all_pairs)
    check_whole(traced)
    check_names(traced)
    traced.require_repeatable()
    review(traced, graph, function.__annotations__.get("return", Any))
    registry.add(traced)
    return traced


def in_variants(f: Functor, variants: Variants) -> Functor:
    """The same functor in other variants."""
    f.require_unchanged()
    return trace(f.function, f.name, f.doc, f.source, f.location, variants, f.all_pairs)


class _TracedFunctor(Retraced, Functor):
    def _traces_alike(self) -> bool:
        combiners = [node.detail.combiner for node in self.reductions if node.detail.combiner]
        roots = [*self.nodes, *(node for c in combiners for node in (c.value, c.identity))]
        graph = NumPyRecorder(self.variants, reachable(roots))
        again = _record(graph, self.function, self.name, "", "", self.location, self.all_pairs)
        return _outputs(again) == _outputs(self)


def _outputs(f: Functor) -> list[object]:
    return [*f.results.items(), *(vector.stored for vector in f.vectors), f.condition]


def _record(
    graph: Recorder,
    function: Function,
    name: str,
    doc: str,
    source: str,
    location: Location,
    all_pairs: bool,
) -> _TracedFunctor:
    hints = function.__annotations__
    symbols = _symbols(graph, function, hints, location)
    with graph.active():
        returned = run_definition(_refusing_to_skip, function, symbols)
    weights = next((key for key, symbol in symbols.items() if isinstance(symbol, Weights)), None)
    named = dict(zip(inspect.signature(function).parameters, symbols.values(), strict=True))
    shapes = {key: s.shape for key, s in named.items() if isinstance(s, SiteVector)}
    gathered = {key: s.site_shape for key, s in named.items() if isinstance(s, GatheredField)}
    if gathered and not shapes:
        cause = f"{name} gathers, so it needs a Site[...] parameter too, whose sites it goes over"
        raise FunctorError(cause, location)
    if weights and not isinstance(returned, Projection):
        raise FunctorError(
            f"{name} has Weights, so it must return Project(..., {weights})", location
        )
    return _TracedFunctor(
        name=name,
        doc=doc,
        source=source,
        location=location,
        variants=tuple(graph.variants),
        parameters=tuple(
            _parameter(key, symbol, location) for key, symbol in symbols.items() if key != weights
        ),
        results=_results(
            graph, returned.sums if weights else returned, hints.get("return"), location
        ),
        named_results=isinstance(returned, Mapping),
        function=function,
        all_pairs=all_pairs,
        condition=graph.condition,
        weights=weights,
        on_vectors=OnVectors(function, shapes, gathered) if shapes else None,
    )


def _refusing_to_skip(function: Function, symbols: Mapping[str, Value | SiteVector]) -> Any:
    try:
        return function(*(s.symbol() if isinstance(s, SiteVector) else s for s in symbols.values()))
    except SkippedError as error:
        cause = "the condition of only_if is always false"
        raise FunctorError(cause).with_traceback(error.__traceback__) from None


def _symbols(
    graph: Recorder, function: Function, hints: dict[str, Any], location: Location
) -> dict[str, Value | SiteVector]:
    parameters = inspect.signature(function).parameters
    if len(parameters) > MAX_PARAMETERS:
        raise FunctorError(f"the functor is too large: over {MAX_PARAMETERS} parameters", location)
    hints = {name: Gathered[()] if hint is Gathered else hint for name, hint in hints.items()}
    notes = {name: getattr(hints.get(name), "__metadata__", ()) for name in parameters}
    shapes = {name: n for name in notes for n in notes[name] if isinstance(n, SiteShape)}
    graph.takes_sites = bool(shapes) or Weights in hints.values()
    graph.gathers = any(shape.is_gathered for shape in shapes.values())
    symbols: dict[str, Value | SiteVector] = {}
    peers: list[Any] = []
    for name, parameter in parameters.items():
        check_identifier(name, "parameter", location)
        argument = argument_name(name, parameters)
        if parameter.kind > parameter.POSITIONAL_OR_KEYWORD:
            raise FunctorError(f"{name} must be a plain positional parameter", location)
        hint = hints.get(name)
        role = typing.get_args(hint)[0] if notes[name] else hint
        if role in (In, InOut, Out):
            others = [note for note in notes[name] if not isinstance(note, SiteShape)]
            own = _own_variant(name, others, location)
            site = shapes.get(name, SiteShape(()))
            if site.is_gathered:
                symbols[argument] = GatheredField(graph, argument, own, site.shape)
            elif graph.takes_sites:
                symbols[argument] = SiteVector(
                    graph, argument, role.__name__, own, site.shape, peers
                )
            else:
                symbols[argument] = role(graph, argument, own, peers)
        elif hint in (Real, Scalar):
            kinds = Kind.REAL if hint is Real else graph.scalar
            symbols[argument] = Value(
                graph, graph.node("coefficient", Level.COEFFICIENT, kinds, (), argument)
            )
        elif hint is Weights:
            if not peers or name != list(parameters)[-1]:
                raise FunctorError(f"{name} is Weights, so it comes last, after a vector", location)
            symbols[argument] = Weights(graph, argument)
        else:
            raise FunctorError(f"{name} must be declared In, InOut, Out, Real or Scalar", location)
    if not symbols:
        raise FunctorError("a functor needs at least one parameter", location)
    return symbols


def _own_variant(name: str, notes: Sequence[object], location: Location) -> OwnVariant:
    """From what follows the access in `Annotated[Out, ...]`."""
    marks = cast("OwnVariant", tuple(mark for mark in ("Double", "Real") if mark in notes))
    others = [note for note in notes if note not in ("Double", "Real")]
    if not others:
        return marks
    own = VARIANTS.get(others[0], others[0]) if isinstance(others[0], str) else others[0]
    if len(notes) > 1 or not isinstance(own, Variant):
        raise FunctorError(
            f"{name} can be annotated with one Variant, or with one of {' '.join(VARIANTS)}",
            location,
        )
    return own


def _parameter(
    name: str, symbol: Value | SiteVector, location: Location
) -> VectorParameter | CoefficientParameter:
    if isinstance(symbol, SiteVector):
        return _site_parameter(symbol, location)
    if isinstance(symbol, GatheredField):
        return VectorParameter(name, "In", symbol.own, None, (), symbol.site_shape, True)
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


def _site_parameter(vector: SiteVector, location: Location) -> VectorParameter:
    name, size = vector.name, vector.size
    if vector.access != "In" and not vector.written:
        raise FunctorError(
            f"{name} is {vector.access}, but is never assigned: write {name}[...] = value, "
            f"since a plain {name} = value only moves the name",
            location,
        )
    if missing := size - len(vector.components):
        cause = f"{name} is Out, but {missing} of a site's {size} elements are never assigned"
        raise FunctorError(cause, location)
    stored = vector.stored() if vector.written else None
    return VectorParameter(name, vector.access, vector.own, stored, (), vector.shape)


def _results(graph: Recorder, returned: Any, declared: Any, location: Location) -> dict[str, Node]:
    if returned is None:
        return {}
    if isinstance(returned, tuple | list):
        raise FunctorError("return several results as a dict, so that they have names", location)
    results = {}
    for name, value in (
        returned if isinstance(returned, Mapping) else {"result": returned}
    ).items():
        check_identifier(name, "result", location)
        if not graph.takes_sites or not is_array(value):
            results[name] = _result(graph, name, value, declared, location)
            continue
        array = as_array(graph, value)
        nodes = [_result(graph, name, entry, declared, location) for entry in array.entries]
        kinds = {v: max(node.kinds[v] for node in nodes) for v in graph.variants}
        nodes = [graph.convert(node, kinds) for node in nodes]
        results[name] = graph.node("array", Level.RESULT, kinds, nodes, array.shape)
    return results


def _result(graph: Recorder, name: str, value: Any, declared: Any, location: Location) -> Node:
    node = node_of(graph, value)
    at = location if node.op in ("vector", "component") else node.location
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
    min_kinds = dict.fromkeys(graph.variants, Kind.REAL if declared in (Real, float) else Kind.INT)
    min_kinds = graph.scalar if declared is Scalar else min_kinds
    return graph.convert(node, {v: max(min_kinds[v], node.kinds[v]) for v in min_kinds})
