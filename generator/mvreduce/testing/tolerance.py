"""How far a compiled functor may be from NumPy, which computes in double."""

from __future__ import annotations

import math

import numpy as np

from ..codegen.instance import Instance
from .memory import Array, step

_FLOAT_ERROR = 2.0**-20  # of a few operations in float, relative to their operands


def assert_close(
    got: Array, wanted: Array, relative: float, absolute: float | Array, case: str
) -> None:
    if np.array_equal(got, wanted):  # most vectors are equal, and this is quick
        return
    if got.dtype.kind in "iu":
        np.testing.assert_array_equal(got, wanted, case)
    else:
        relative = max(relative, float(np.finfo(got.dtype).eps))
        is_close = np.isclose(got, wanted, relative, absolute, equal_nan=True)
        np.testing.assert_array_equal(
            np.where(is_close, wanted, got), wanted, f"beyond the tolerance, {case}"
        )


class Tolerance:
    """For one call. Float arithmetic errs in proportion to its operands, and not to its result.

    It can also round a stored value the other way, which then shows in all that is made from it.
    """

    def __init__(self, instance: Instance, n: int) -> None:
        self._n = n
        self._error = self._step = 0.0
        if instance.in_float or any(v.storage.encoding for v in instance.written):
            # A reduction that flows back into the vectors may have cancelled.
            self._error = _FLOAT_ERROR * (64 if instance.passes else 1)
            self._step = max((step(vector.storage) for vector in instance.written), default=0)

    def check_result(self, got: Array, wanted: Array, case: str) -> None:
        relative = 1e-10 + 8 * self._error + self._step
        absolute = 1e-13 * self._n + self._error * math.sqrt(self._n) + 4 * self._step
        assert_close(got, wanted, relative, absolute, case)

    def check_vectors(self, got: Array, wanted: Array, case: str) -> None:
        sizes = np.abs(np.where(np.isfinite(wanted), wanted, 0))
        largest = sizes.max(axis=-1, keepdims=True, initial=1).astype(float)
        assert_close(got, wanted, 1e-12, 1e-12 + (self._error + 2 * self._step) * largest, case)
