"""What the tests from `mvreduce-gen --tests` run on. It needs NumPy and pytest."""

from .checking import check

__all__ = ["check"]
