"""Every shipped function, for the arrays of NumPy, CuPy, PyTorch and JAX. See docs/python.md.

The names are loaded as they are asked for, and ops.pyi lists them.
"""

from __future__ import annotations

from .calling import shipped as _shipped


def __getattr__(name: str) -> object:
    if name == "__all__":
        return _shipped.names()
    function = None if name.startswith("_") else _shipped.find(name)
    if function is None:
        raise AttributeError(f"mvreduce.ops has no function {name!r}")
    return globals().setdefault(name, function)


def __dir__() -> list[str]:
    return _shipped.names()
