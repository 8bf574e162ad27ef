"""Puts users' text into generated files in such a way that it stays text."""

from __future__ import annotations

import re
import textwrap


def _printable(text: str) -> list[str]:
    lines = text.expandtabs(4).splitlines()
    return ["".join(c if c.isprintable() else " " for c in line).rstrip() for line in lines]


def comment(text: str) -> str:
    """A C comment that `text` cannot end, nest or continue."""
    lines = [re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?\?)(?=/)", " ", s) for s in _printable(text)]
    if len(lines) == 1:
        return f"/* {lines[0]} */"
    return "\n".join(["/*", *(f" * {line}".rstrip() for line in lines), " */"])


def fortran_comment(text: str) -> str:
    """Lines that are no directive, and short enough even if each character takes four bytes."""
    lines = (piece for line in _printable(text) for piece in _wrapped(line))
    return "\n".join(f"! {line}".rstrip() for line in lines)


def _wrapped(line: str) -> list[str]:
    pieces = textwrap.wrap(line, 100 if line.isascii() else 30) or [""]
    # A compiler may run the C preprocessor first, which joins lines and has comments of its own.
    return [re.sub(r"(?<=/)(?=\*)|(?<=\?\?)(?=/)", " ", p) + "." * p.endswith("\\") for p in pieces]


def markdown(text: str) -> str:
    """One paragraph that shows as `text` reads."""
    return re.sub(r"([\\`*_\[\]<>|#&~])", r"\\\1", " ".join(" ".join(_printable(text)).split()))
