"""Writes generated files: only those that changed, and none unless all can be."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path


def write_changed(files: Mapping[Path, str]) -> None:
    staged: dict[Path, Path] = {}
    try:
        for path, text in files.items():
            content = text.encode()
            if path.is_dir():
                raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
            if path.exists() and path.read_bytes() == content:
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            staged[path] = path.with_name(f".{path.name}.{os.getpid()}")
            staged[path].write_bytes(content)
        for path, temporary in staged.items():
            temporary.replace(path)
    finally:
        for temporary in staged.values():
            temporary.unlink(missing_ok=True)


def depfile(target: Path, inputs: Iterable[Path]) -> str:
    """The rule, in make's syntax, by which Ninja knows when to generate again."""

    def escaped(path: Path) -> str:
        return re.sub(r"([ #])", r"\\\1", str(path)).replace("$", "$$")

    sources = sorted({escaped(path.resolve()) for path in inputs})
    return " \\\n  ".join([f"{escaped(target)}:", *sources]) + "\n"
