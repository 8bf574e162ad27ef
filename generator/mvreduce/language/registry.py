"""Collects the functors that are defined while a functor file runs."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from ..ir.model import Functor, Scan

_collecting: list[tuple[str, list[Functor | Scan]]] = []


@contextmanager
def collect(file: str) -> Iterator[list[Functor | Scan]]:
    _collecting.append((file, []))
    try:
        yield _collecting[-1][1]
    finally:
        _collecting.pop()


def add(functor: Functor | Scan) -> None:
    """A functor belongs to the module whose top level is running, not to one that imports it."""
    if not _collecting:
        return
    file, functors = _collecting[-1]
    codes = (frame.f_code for frame, _ in traceback.walk_stack(sys._getframe()))
    modules = (code.co_filename for code in codes if code.co_name == "<module>")
    if next(name for name in modules if not name.startswith("<")) == file:
        functors.append(functor)
