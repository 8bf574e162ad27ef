"""Puts users' text into generated files in such a way that it stays text."""

from __future__ import annotations

import re


def _printable(text: str) -> list[str]:
    lines = text.expandtabs(4).splitlines()
    return ["".join(c if c.isprintable() else " " for c in line).rstrip() for line in lines]


def comment(text: str) -> str:
    """A C comment that `text` cannot end, nest or continue."""
    lines = [re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?\?)(?=/)", " ", s) for s in _printable(text)]
    if len(lines) == 1:
        return f"/* {lines[0]} */"
    return "\n".join(["/*", *(f" * {line}".rstrip() for line in lines), " */"])


def markdown(text: str) -> str:
    """One paragraph that shows as `text` reads."""
    return re.sub(r"([\\`*_\[\]<>|#&~])", r"\\\1", " ".join(" ".join(_printable(text)).split()))
