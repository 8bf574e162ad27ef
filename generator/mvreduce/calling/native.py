"""The compiled extension, which only the package that pip installs has."""

try:
    from . import _native as native
except ImportError as error:
    raise ImportError(
        f"jit, ops and Ranks need mvreduce as pip installs it, with its extension ({error})"
    ) from error

__all__ = ["native"]
