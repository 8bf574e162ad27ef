"""Chooses the variant that suits a call's dtypes, and says how its arrays are to be read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..codegen.instance import Instance
from ..codegen.parts import Number, Vector
from ..ir.errors import FunctorError
from ..ir.formats import Storage
from ..ir.kinds import Kind
from ..ir.model import CoefficientParameter, Functor, Scan
from ..ir.variants import VARIANTS, Variant
from ..language.scans import scan_in_variants
from ..language.tracing import in_variants
from .forking import no_fork
from .pickling import AbsentFunction
from .program import Program, program_of

# Storage that no dtype holds, or that NumPy and CuPy have none for, comes as an array of its parts.
_DTYPES = {"half": "float16", "bfloat16": "bfloat16", "complex half": "complex32"}
_OF_PARTS = {
    "bfloat16": "uint16",
    "complex half": "float16",
    "complex bfloat16": "bfloat16",
    "fixed16": "int16",
    "complex fixed16": "int16",
    "complex fixed8": "int8",
}


@dataclass(frozen=True)
class VectorPlan:
    """A VectorFormat of src/python/arrays/vectors.hpp."""

    element_bytes: int
    per_n: int = 1
    site_shape: tuple[int, ...] = ()
    site_bytes: int = 0
    site: int = 1
    declared_shape: tuple[int, ...] = ()
    is_grouped: bool = False
    is_gathered: bool = False


@dataclass(frozen=True)
class ResultPlan:
    name: str
    argument: str
    dtype: str
    shape: tuple[int, ...]
    initial: int


@dataclass(frozen=True)
class Plan:
    name: str
    program: Program
    vectors: list[VectorPlan]
    coefficients: list[str] = field(default_factory=list)
    results: list[ResultPlan] = field(default_factory=list)
    is_conditional: bool = False


def plan_for(defined: Functor | Scan, dtypes: Sequence[str], named: object) -> Plan:
    """`dtypes` are those of the vectors, or of the coefficients if there are no vectors."""
    with no_fork:
        return _plan(defined, dtypes, named)


def _plan(defined: Functor | Scan, dtypes: Sequence[str], named: object) -> Plan:
    if named is None:
        defined, variant = _for_dtypes(defined, dtypes)
    else:
        variant = _named(defined.name, named, defined.variants)
        defined = _with_variant(defined, variant)
    program = program_of(defined, variant)
    instance = program.instance
    if not isinstance(instance, Instance):
        return Plan(instance.name, program, [VectorPlan(variant.size)])
    return Plan(
        instance.name,
        program,
        [_vector(instance, v, dtype) for v, dtype in zip(instance.vectors, dtypes, strict=False)],
        [c.kind.dtype for c in instance.coefficients],
        [_result(instance, r) for r in instance.results],
        instance.is_conditional,
    )


def _with_variant(defined: Functor | Scan, variant: Variant) -> Functor | Scan:
    if variant in defined.variants:
        return defined
    if isinstance(defined.function, AbsentFunction):
        defined.function()  # which raises the reason why it cannot be traced
    if isinstance(defined, Scan):
        return scan_in_variants(defined, variant)
    return in_variants(defined, variant)


def _for_dtypes(defined: Functor | Scan, dtypes: Sequence[str]) -> tuple[Functor | Scan, Variant]:
    """One of the variants that it lists, or else one of the library's in which it has a meaning."""
    # A dtype never stands for an order of its own, so such a variant has to be named.
    listed = [v for v in defined.variants if not v.format.is_grouped]
    try:
        return defined, _only_match(defined, listed or [*defined.variants], dtypes)
    except TypeError as mismatch:
        if not listed or isinstance(defined.function, AbsentFunction):
            raise
        try:
            others = [v for v in VARIANTS.values() if not v.format.is_grouped]
            variant = _only_match(defined, others, dtypes)
        except TypeError:
            raise mismatch from None
        defined.require_unchanged()
        try:
            return _with_variant(defined, variant), variant
        except FunctorError as error:
            raise mismatch from error


def of_blocks(function: str, named: object) -> tuple[str, bool]:
    """For a block form: the dtype of Y in this variant, and whether its arithmetic is in float."""
    variant = _named(function, named)
    if variant.storage.encoding or variant.kind is Kind.INT:
        raise TypeError(f"{function}: y must be floats or doubles, unlike variant {variant.suffix}")
    return variant.dtype, variant.in_float


def _named(function: str, named: object, listed: Sequence[Variant] = ()) -> Variant:
    known = {v.suffix: v for v in (*VARIANTS.values(), *listed)}
    variant = known.get(named) if isinstance(named, str) else named
    if not isinstance(variant, Variant):
        raise ValueError(
            f"{function}: variant must be a Variant or one of {' '.join(known)}, not {named!r}"
        )
    return variant


def _dtype_of(storage: Storage) -> str | None:
    return _DTYPES.get(storage.name) if storage.encoding else storage.dtype


def _only_match(
    defined: Functor | Scan, candidates: list[Variant], dtypes: Sequence[str]
) -> Variant:
    if isinstance(defined, Functor) and not defined.vectors:
        return _for_coefficients(defined, dtypes)
    vectors = (
        [(v.name, v.own) for v in defined.vectors] if isinstance(defined, Functor) else [("x", ())]
    )
    for position, ((name, own), dtype) in enumerate(zip(vectors, dtypes, strict=True)):
        storages = {v: v.of_vector(own).storage for v in candidates}
        wanted = {v: _dtype_of(s) or _OF_PARTS[s.name] for v, s in storages.items()}
        if isinstance(own, Variant) and dtype == _OF_PARTS.get(own.storage.name):
            continue
        candidates = [v for v in candidates if wanted[v] == dtype]
        if not candidates:
            beside = f" beside {vectors[0][0]}, which is {dtypes[0]}" if position else ""
            choices = " or ".join(dict.fromkeys(wanted.values()))
            raise TypeError(f"{defined.name}: {name} is {dtype}, but must be {choices}{beside}")
    if len({v.format for v in candidates}) > 1:
        suffixes = " or ".join(v.suffix for v in candidates)
        raise TypeError(f"{defined.name}: variant must say whether these arrays are {suffixes}")
    return candidates[0]


def _for_coefficients(functor: Functor, dtypes: Sequence[str]) -> Variant:
    """The narrowest kind of floating variant that holds them, or else whatever the functor has."""
    nodes = [p.node for p in functor.parameters if isinstance(p, CoefficientParameter)]
    is_complex = [dtype.startswith("complex") for dtype in dtypes]

    def badness(variant: Variant) -> tuple[bool, bool, Kind, bool]:
        kinds = [node.kinds[variant] for node in nodes]
        loses = any(
            c and kind is not Kind.COMPLEX for c, kind in zip(is_complex, kinds, strict=True)
        )
        return loses, variant.kind is Kind.INT, variant.kind, variant.storage.is_single

    return min(functor.variants, key=badness)


def _vector(f: Instance, vector: Vector, dtype: str) -> VectorPlan:
    storage, order = vector.storage, vector.format.order
    flat = VectorPlan(
        storage.size,
        vector.elements,
        (),
        0,
        1,
        vector.shape,
        vector.format.is_grouped,
        vector.is_gathered,
    )
    if dtype == _dtype_of(storage):
        return flat if vector.variant.format.is_grouped else replace(flat, site_shape=vector.shape)
    if dtype != _OF_PARTS.get(storage.name):
        wanted = " or ".join(filter(None, (_dtype_of(storage), _OF_PARTS.get(storage.name))))
        raise TypeError(
            f"{f.definition.name}: {vector.name} is {dtype}, but in variant {f.variant.suffix} "
            f"it must be {wanted}"
        )
    site_bytes = round(order.site * vector.format.bytes)
    return replace(flat, site_bytes=site_bytes, site=order.site)


def _result(f: Instance, result: Number) -> ResultPlan:
    """Where only_if is false, a new result has the value of the coefficient of its name."""
    same = (c.position for c in f.coefficients if (c.name, c.kind) == (result.name, result.kind))
    argument = f"out[{result.name!r}]" if f.definition.named_results else "out"
    initial = -1 if result.shape else next(same, -1)
    return ResultPlan(result.name, argument, result.kind.dtype, result.shape, initial)
