"""What a functor means: its own function, run on NumPy arrays."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ..codegen.instance import Instance
from ..codegen.scan_instance import ScanInstance
from .library import BACKWARD, EXCLUSIVE, Array


def _rounding(name: str) -> Callable[[Any, Any], Any]:
    def in_place(self: _Widened, other: Any) -> Any:
        getattr(np.ndarray, name)(self, other)
        self[:] = self
        return self

    return in_place


class _Widened(np.ndarray):
    """A vector that computes in 64 bits, and rounds what it is given to its stored type."""

    stored_as: Any = None  # not passed on to the temporaries that are made from it

    def __setitem__(self, key: Any, value: Any) -> None:
        super().__setitem__(key, np.asarray(value).astype(self.stored_as or self.dtype))

    __iadd__, __isub__ = _rounding("__iadd__"), _rounding("__isub__")
    __imul__, __itruediv__ = _rounding("__imul__"), _rounding("__itruediv__")
    __ifloordiv__, __imod__ = _rounding("__ifloordiv__"), _rounding("__imod__")
    __ipow__ = _rounding("__ipow__")


def _widened(vector: Array) -> _Widened:
    wide = vector.astype(
        np.result_type(vector, np.int64 if vector.dtype.kind in "iu" else np.float64)
    ).view(_Widened)
    wide.stored_as = vector.dtype
    return wide


def evaluate(instance: Instance, arguments: Sequence[Array]) -> dict[str, Array]:
    """Takes and updates its arguments as `Library.call` does."""
    vectors = {id(array): array for array in arguments if array.ndim == 2}
    results: dict[str, list[Any]] = {result.name: [] for result in instance.results}
    for v in range(len(arguments[0])):
        wide = {key: _widened(array[v]) for key, array in vectors.items()}
        with np.errstate(all="ignore"):
            returned = instance.definition(*(wide.get(id(array), array[v]) for array in arguments))
        for key, array in vectors.items():
            array[v] = wide[key]
        for name, values in results.items():
            values.append(returned[name] if isinstance(returned, Mapping) else returned)
    return {name: np.array(values) for name, values in results.items()}


def evaluate_scan(instance: ScanInstance, x: Array, flags: int) -> Array:
    """The scan of each row of `x`, an element at a time."""
    wide = instance.variant.kind.dtype
    y = np.empty_like(x)
    so_far = np.full(len(x), instance.scan.identity_in(instance.variant), wide)
    with np.errstate(all="ignore"):
        for i in range(x.shape[1])[:: -1 if flags & BACKWARD else 1]:
            before, so_far = so_far, np.asarray(instance.scan(so_far, x[:, i].astype(wide)))
            y[:, i] = before if flags & EXCLUSIVE else so_far
    return y
