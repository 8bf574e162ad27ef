"""jit, and the functions that it gives."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NoReturn

from ..ir.fingerprint import fingerprint
from ..ir.model import Functor, Scan, VectorParameter
from ..ir.ranges import fits_32_bits
from .forking import no_fork
from .native import native
from .operation import Operation
from .pickling import reduced
from .plans import Plan, plan_for


class _Direct(native.Function):
    def __init__(self, defined: Functor | Scan, roles: dict[str, str], is_named: bool) -> None:
        super().__init__(defined.name, list(roles), "".join(roles.values()), is_named)
        self._defined, self.__name__ = defined, defined.name

    def _plan(self, dtypes: Sequence[str], variant: object) -> Plan:
        return plan_for(self._defined, dtypes, variant)


class Function(Operation[..., Any]):
    """A functor that runs on arrays. docs/python.md has the keyword arguments of a call."""

    def __init__(self, defined: Functor | Scan) -> None:
        is_functor = isinstance(defined, Functor)
        roles = _roles(defined) if isinstance(defined, Functor) else {"x": "i"}
        results = ["result"]
        if isinstance(defined, Functor) and (defined.named_results or not defined.results):
            results, self.has_named_results = list(defined.results), defined.named_results
        self.has_wide_results = is_functor
        own = _Direct(defined, roles, self.has_named_results)
        super().__init__(
            own.__call__ if is_functor else own._call_as_scan, defined.name, roles, results
        )
        self._defined = defined
        self.block = _Block(self, own)
        self.__doc__ = defined.doc
        parameter = inspect.Parameter
        self.__signature__ = inspect.Signature(
            [parameter(name, parameter.POSITIONAL_OR_KEYWORD) for name in roles]
            + [parameter("_options", parameter.VAR_KEYWORD)]
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced(Function, self._defined)

    @cached_property
    def meaning(self) -> str:
        with no_fork:
            return "".join(fingerprint(self._defined, v) for v in self._defined.variants)

    def fits_32_bits(self, result: str, has_int32_vectors: bool) -> bool:
        nodes = self._defined.results if isinstance(self._defined, Functor) else {}
        named = dict(zip(self.results, nodes.values(), strict=False))
        return result in named and fits_32_bits(named[result], has_int32_vectors)

    def cores(self, dtypes: Sequence[str], variant: object) -> Sequence[int]:
        vectors = iter(plan_for(self._defined, dtypes, variant).vectors if dtypes else [])
        roles = self.roles.values()
        return [1 + len(next(vectors).site_shape) if role in "iw" else 0 for role in roles]


class _Block(Operation[..., Any]):
    """The result for each vector of the first argument with each of the second, as [i, j]."""

    gives_matrix = True

    def __init__(self, function: Function, own: _Direct) -> None:
        def refuse(*_args: Any, **_kwargs: Any) -> NoReturn:
            raise TypeError(f"{own.__name__} has no block form, since it lacks all_pairs=True")

        has_block = isinstance(own._defined, Functor) and own._defined.all_pairs
        direct = own._call_on_pairs if has_block else refuse
        super().__init__(direct, f"block_{own.__name__}", function.roles, ["result"])
        self._function = function

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self._function, "block")

    @property
    def meaning(self) -> str:
        return f"block {self._function.meaning}"


def jit(defined: Functor | Scan, /) -> Function:
    """A function that runs a functor or a scan on arrays, and compiles it when it first has to."""
    if not isinstance(defined, Functor | Scan):
        kind = type(defined).__name__
        raise TypeError(f"jit takes what @functor or @scan gives, and not a {kind}")
    with no_fork:
        defined.require_unchanged()
    return Function(defined)


def _roles(functor: Functor) -> dict[str, str]:
    """By the names that the caller sees, which generated code changes where they are C's macros."""
    roles = [
        "c" if not isinstance(p, VectorParameter) else "w" if p.stored else "i"
        for p in functor.parameters
    ]
    names = list(inspect.signature(functor.function).parameters)
    roles += ["p"] if functor.weights else []
    if len(names) != len(roles):
        names = [p.name for p in functor.parameters]
    return dict(zip(names, roles, strict=True))
