"""What DLPack leaves to each array library: its current stream, and how it makes an array.

A library is imported only once one of its arrays has been passed.
"""

from __future__ import annotations

import numbers
from collections.abc import Callable
from functools import cache
from importlib import import_module
from operator import methodcaller
from typing import Any

Array = Any
Shape = tuple[int, ...]
_LEGACY_STREAM = 1  # DLPack's name for the null stream


class Library:
    """Any library that speaks DLPack. Its arrays can be read, and nothing more."""

    is_mutable = False
    uses_c_api = False  # DLPack's table of C functions, if the array's type has one
    # Gives a capsule, and need not order any stream.
    export: Callable[[Array], object] = staticmethod(methodcaller("__dlpack__"))
    # Gives why an array cannot be used, as the end of a sentence, or None.
    objection: Callable[[Array], str | None] | None = None

    def current_stream(self, device: int) -> int:
        return 0

    def order_before(self, array: Array, stream: int) -> None:
        """Make `stream` wait for the array's values."""
        array.__dlpack__(stream=stream or _LEGACY_STREAM)

    def empty(self, like: Array, shape: Shape, dtype: str) -> Array:
        raise TypeError(f"mvreduce cannot make an array like a {type(like).__name__}: give out=")

    def filled(self, like: Array, shape: Shape, dtype: str, value: Any, swapped: int) -> Array:
        """A new array of `value`. Unless `swapped` is -1, that axis and the next change places."""
        made = self.empty(like, shape, dtype)
        self.assign(made if swapped < 0 else made.swapaxes(swapped, swapped + 1), value)
        return made

    def assign(self, to: Array, value: Any) -> None:
        to[...] = value


class NumPy(Library):
    is_mutable = True

    def __init__(self) -> None:
        self._np = import_module("numpy")
        # Before NumPy 2.1, DLPack could not say that an array is read-only, and NumPy refused it.
        if self._np.lib.NumpyVersion(self._np.__version__) >= "2.1.0":
            self.export = methodcaller("__dlpack__", max_version=(1, 0))

    def empty(self, like: Array, shape: Shape, dtype: str) -> Array:
        return self._np.empty(shape, dtype)


class CuPy(Library):
    is_mutable = True

    def __init__(self) -> None:
        self._cupy = import_module("cupy")
        self.export = lambda array: array.__dlpack__(stream=-1)  # quicker than a methodcaller
        self._current_stream = self._cupy.cuda.get_current_stream
        self._current_device = self._cupy.cuda.runtime.getDevice

    def current_stream(self, device: int) -> int:
        return int(self._current_stream(device).ptr)

    def empty(self, like: Array, shape: Shape, dtype: str) -> Array:
        if like.data.device_id == self._current_device():
            return self._cupy.ndarray(shape, dtype)
        with like.device:
            return self._cupy.ndarray(shape, dtype)

    def assign(self, to: Array, value: Any) -> None:
        with to.device:
            to[...] = value if isinstance(value, numbers.Number) else self._cupy.asarray(value)


class PyTorch(Library):
    is_mutable = True
    uses_c_api = True

    def __init__(self) -> None:
        self._torch = import_module("torch")
        self.export = import_module("torch.utils.dlpack").to_dlpack
        self.objection = self._objection

    @staticmethod
    def _objection(tensor: Array) -> str | None:
        if tensor.requires_grad:
            return "requires gradients, which mvreduce does not compute: pass its detach()"
        if tensor.is_conj() or tensor.is_neg():
            return "is a lazy conjugate or negative: pass its resolve_conj().resolve_neg()"
        return None

    def current_stream(self, device: int) -> int:
        return int(self._torch.cuda.current_stream(device).cuda_stream)

    def empty(self, like: Array, shape: Shape, dtype: str) -> Array:
        # PyTorch parses lengths that come apart in two thirds of the time of a tuple.
        lengths = shape or [shape]
        return self._torch.empty(*lengths, dtype=getattr(self._torch, dtype), device=like.device)

    def assign(self, to: Array, value: Any) -> None:
        if isinstance(value, numbers.Number):
            to.fill_(value)
        else:
            to.copy_(self._torch.as_tensor(value, dtype=to.dtype))


class Jax(Library):
    """Its arrays are immutable, but a new one can be written before anyone else has seen it."""

    def __init__(self) -> None:
        self._jax, self._np = import_module("jax"), import_module("numpy")

    def empty(self, like: Array, shape: Shape, dtype: str) -> Array:
        return self.filled(like, shape, dtype, 0, -1)

    def filled(self, like: Array, shape: Shape, dtype: str, value: Any, swapped: int) -> Array:
        made = self._np.empty(shape, dtype)
        self.assign(made if swapped < 0 else made.swapaxes(swapped, swapped + 1), value)
        home = self._jax if hasattr(self._jax, "enable_x64") else import_module("jax.experimental")
        with home.enable_x64(True):
            return self._jax.device_put(made, next(iter(like.devices()))).block_until_ready()


_BY_PACKAGE: dict[str, type[Library]] = {
    "numpy": NumPy,
    "cupy": CuPy,
    "torch": PyTorch,
    "jax": Jax,
    "jaxlib": Jax,
}


@cache
def _instance(package: str) -> Library:
    return _BY_PACKAGE.get(package, Library)()


def library_of(array_type: type) -> Library | None:
    """None if the type is no array. NumPy's scalars are numbers."""
    if not hasattr(array_type, "__dlpack__") or issubclass(array_type, numbers.Number):
        return None
    packages = (base.__module__.partition(".")[0] for base in array_type.__mro__)
    return _instance(next((p for p in packages if p in _BY_PACKAGE), ""))


def as_number(value: object) -> complex | None:
    """The int, float or complex that a scalar of another library stands for."""
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value)
    return complex(value) if isinstance(value, numbers.Complex) else None


def any_numpy_array() -> Array:
    """For a call that has been given no array, and so gives its results as NumPy's."""
    return import_module("numpy").empty(0)
