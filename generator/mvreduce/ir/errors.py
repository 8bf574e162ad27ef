"""Mistakes in a functor file, and the line of the user's code that they belong to."""

from __future__ import annotations

import sys
import sysconfig
import traceback
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from types import FrameType

_NOT_THE_USERS = (
    f"{Path(__file__).parents[1]}/",
    f"{sysconfig.get_path('stdlib')}/",
    "<",
)


@dataclass(frozen=True)
class Location:
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class FunctorError(Exception):
    """A mistake in what the user wrote. Without a location, the traceback gives it."""

    def __init__(self, cause: str, location: Location | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.location = location

    def __str__(self) -> str:
        return f"{self.location}: {self.cause}" if self.location else self.cause


class FunctorWarning(UserWarning):
    """A likely mistake in what the user wrote, which does not stop the generator."""


def warn(cause: str, location: Location) -> None:
    warnings.warn_explicit(cause, FunctorWarning, location.file, location.line)


def _first_of_the_user(frames: Iterable[tuple[FrameType, int]]) -> Location | None:
    for frame, line in frames:
        if not frame.f_code.co_filename.startswith(_NOT_THE_USERS):
            return Location(frame.f_code.co_filename, line)
    return None


def here() -> Location | None:
    """The line of the user's code that is running now."""
    return _first_of_the_user(traceback.walk_stack(sys._getframe()))


def located(error: BaseException, file: Path) -> FunctorError:
    """Whatever running `file` raised, as a mistake with a file and a line."""
    if isinstance(error, SyntaxError):
        return FunctorError(error.msg, Location(error.filename or str(file), error.lineno or 1))
    innermost_first = reversed(list(traceback.walk_tb(error.__traceback__)))
    location = _first_of_the_user(innermost_first) or Location(str(file), 1)
    if isinstance(error, FunctorError):
        return FunctorError(error.cause, error.location or location)
    return FunctorError(f"{type(error).__name__}: {error}", location)
