"""What every function of ops and jit is. It sends each call the way that its arrays need."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import Any, Generic, ParamSpec, TypeVar, cast

from .tracing.calls import by_number, mapped

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_numbers = itertools.count()
_not_of_jax: set[type] = set()


class _Imported:
    """sys.modules as attributes. Shown the dict itself, torch.compile would go through all of it,
    and fail if anything were imported meanwhile."""

    def __init__(self) -> None:
        self.__dict__ = sys.modules


_imported = _Imported()


class Operation(Generic[Parameters, Result]):
    """`direct` makes a call on the arrays' own memory.

    `roles` has a letter for each parameter: i for a vector that is only read, w for one that is
    written, c for coefficients, p for a projection's weights, and n for a number that is passed by
    value. `cores` has how many last axes of each do not belong to the batch, if that is fixed.
    """

    has_named_results = False
    has_wide_results = True  # or else they have the dtype of a vector
    gives_matrix = False

    def __init__(
        self,
        direct: Callable[Parameters, Result],
        name: str,
        roles: dict[str, str],
        results: Sequence[str],
        cores: Sequence[int] | None = None,
    ) -> None:
        self.direct, self.__name__, self.roles = direct, name, roles
        self.results, self._cores = tuple(results), cores
        self.written = tuple(parameter for parameter, role in roles.items() if role == "w")
        # How to make an eager call on JAX's arrays, by whether it is functional and by its types.
        self.jitted: dict[object, Callable[[Sequence[Any]], Sequence[Any]]] = {}
        self.number = next(_numbers)
        by_number[self.number] = self

    def __repr__(self) -> str:
        return f"<mvreduce function {self.__name__}>"

    def __reduce__(self) -> str | tuple[Any, ...]:
        return self.__name__

    def __deepcopy__(self, _memo: object) -> Operation[Parameters, Result]:
        return self

    @property
    def meaning(self) -> str:
        """Names what it computes, and is the same in every process."""
        return self.__name__

    def cores(self, dtypes: Sequence[str], variant: object) -> Sequence[int] | None:
        """For vectors of these dtypes. None if its batch cannot get another axis."""
        return self._cores

    def fits_32_bits(self, result: str, has_int32_vectors: bool) -> bool:
        """Whether an integer result is sure to, if no array is empty or has 2^31 elements."""
        return False

    def __call__(self, /, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        if self.jitted and not kwargs and (known := self.jitted.get((False, *map(type, args)))):
            return self._as_returned(known(args))
        if hasattr(_imported, "jax") or hasattr(_imported, "torch"):
            traced = self._traced(args, kwargs, False)
            if traced is not None:
                return self._as_returned(traced)
        return self.direct(*args, **kwargs)

    def functional(self, /, *args: Parameters.args, **kwargs: Parameters.kwargs) -> dict[str, Any]:
        """The results and the new values of the written vectors, by name. No argument changes."""
        for name in self.written:
            if name in self.results:
                raise TypeError(f"{self.__name__}: {name} names both a vector and a result")
        values, options = self.bind(args, kwargs)
        known = self.jitted.get((True, *map(type, args))) if self.jitted and not kwargs else None
        traced = known(args) if known else self._traced(args, kwargs, True)
        if traced is not None:
            return self._by_name(list(traced), values)
        for name in self.written:
            values[name] = mapped(values[name], _copy)
        if "out" in options:
            options["out"] = mapped(options["out"], _copy)
        results: Any = self.direct(*values.values(), **options)
        if not self.has_named_results:
            results = dict.fromkeys(self.results, results)
        return {**results, **{name: values[name] for name in self.written}}

    def bind(
        self, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """The parameters in their order, and the options."""
        if len(args) > len(self.roles):
            count = len(self.roles)
            raise TypeError(f"{self.__name__} takes {count} arguments, and not {len(args)}")
        values, options = dict(zip(self.roles, args, strict=False)), dict(kwargs)
        for name in list(self.roles)[len(args) :]:
            if name not in options:
                raise TypeError(f"{self.__name__}: {name} is missing")
            values[name] = options.pop(name)
        return values, options

    def _as_returned(self, results: Sequence[Any]) -> Result:
        named = dict(zip(self.results, results, strict=False))
        return cast("Result", named if self.has_named_results else named.get("result"))

    def _by_name(self, arrays: list[Any], values: dict[str, Any]) -> dict[str, Any]:
        named = {name: arrays.pop(0) for name in self.results}
        for name in self.written:
            is_list = isinstance(values[name], (list, tuple))
            named[name] = [arrays.pop(0) for _ in values[name]] if is_list else arrays.pop(0)
        return named

    def _traced(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], is_functional: bool
    ) -> Sequence[Any] | None:
        """The results and then the written arrays, or None if the call is to be direct.

        torch.compile reads this code, and follows an import only if it is a statement.
        """
        torch = getattr(_imported, "torch", None)
        if (
            torch is not None
            and _is_tracing(torch)
            and _has_tensor(torch, [*args, *kwargs.values()])
        ):
            from .tracing import pytorch  # noqa: PLC0415

            return tuple(pytorch.call(self.number, is_functional, args, kwargs))
        if hasattr(_imported, "jax") and _has_jax_array(
            [*args, *kwargs.values()] if kwargs else args
        ):
            return _through_xla()(self, is_functional, args, kwargs)
        return None


def _copy(array: Any) -> Any:
    """Of NumPy, CuPy or PyTorch. What is no array is left to be refused."""
    if hasattr(array, "clone"):
        return array.clone(memory_format=sys.modules["torch"].contiguous_format)
    return array.copy() if hasattr(array, "copy") else array


def _has_jax_array(values: Collection[Any]) -> bool:
    """Among these, or in their lists. It is asked at each call, so it remembers the other types."""
    if _not_of_jax.issuperset(map(type, values)):
        return False
    for value in values:
        if isinstance(value, list | tuple):
            if _has_jax_array(value):
                return True
        elif type(value).__module__.partition(".")[0] in ("jax", "jaxlib"):
            return True
        else:
            _not_of_jax.add(type(value))
    return False


def _is_tracing(torch: Any) -> bool:
    # Another thread may be in the middle of importing it.
    return hasattr(torch, "compiler") and bool(
        torch.compiler.is_compiling() or torch._C._are_functorch_transforms_active()
    )


def _has_tensor(torch: Any, values: Sequence[Any]) -> bool:
    return any(
        _has_tensor(torch, value) if isinstance(value, (list, tuple)) else torch.is_tensor(value)
        for value in values
    )


@cache
def _through_xla() -> Callable[..., Sequence[Any] | None]:
    from .tracing import xla  # noqa: PLC0415

    return xla.call
