"""Expands the templates for each functor file."""

from __future__ import annotations

import os
import re
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path

import jinja2

from ..ir.errors import FunctorError, Location
from . import vocabulary
from .units import Unit

# For the functor file NAME.py, the file that each template gives.
_LIBRARY = {
    "c_header.h.j2": "mvr_{}.h",
    "cxx_header.hpp.j2": "mvr_{}.hpp",
    "functors.hpp.j2": "mvr_{}_functors.hpp",
    "cpu.cpp.j2": "mvr_{}.cpp",
}
_OPTIONAL = {
    "cuda": ("cuda.cu.j2", "mvr_{}_cuda.cu"),
    "tests": ("test.py.j2", "test_mvr_{}.py"),
    "bench": ("bench.cpp.j2", "mvr_{}_bench.cpp"),
}


def _printable(text: str) -> list[str]:
    lines = text.expandtabs(4).splitlines()
    return ["".join(c if c.isprintable() else " " for c in line).rstrip() for line in lines]


def _comment(text: str) -> str:
    """A C comment that `text` cannot end, nest or continue."""
    lines = [re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?\?)(?=/)", " ", s) for s in _printable(text)]
    if len(lines) == 1:
        return f"/* {lines[0]} */"
    return "\n".join(["/*", *(f" * {line}".rstrip() for line in lines), " */"])


def _markdown(text: str) -> str:
    """One paragraph that shows as `text` reads."""
    return re.sub(r"([\\`*_\[\]<>|#&~])", r"\\\1", " ".join(" ".join(_printable(text)).split()))


class Renderer:
    def __init__(self, templates: Path, options: frozenset[str]) -> None:
        """`options` names those of cuda, tests and bench that are wanted."""
        self._templates = templates
        self._options = options
        self._environments: dict[Path, jinja2.Environment] = {}
        self.templates_read: set[Path] = set()

    def unit(self, unit: Unit, folder: Path) -> dict[str, str]:
        """The files for one functor file, which are to be written in `folder`."""
        source = os.path.relpath(unit.file.path.resolve(), folder.resolve())
        outputs = _LIBRARY | dict(v for key, v in _OPTIONAL.items() if key in self._options)
        return {
            pattern.format(unit.stem): self.shipped(template, [unit], unit=unit, source=source)
            for template, pattern in outputs.items()
        }

    def shipped(self, template: str, units: Sequence[Unit], **values: object) -> str:
        values |= {"banner": _banner(units, template), "cuda": "cuda" in self._options}
        return self._render(self._templates / template, units=units, **values)

    def users(self, template: Path, unit: Unit) -> dict[str, str]:
        """A user's template, expanded once for each functor and variant."""
        head = (
            f'{_comment(_banner([unit], template.name))}\n#include "mvr_{unit.stem}_functors.hpp"\n'
        )
        parts = [head]
        for instance in unit.instances:
            words = vocabulary.expansions(instance)
            code = self._render(
                template, name=instance.functor.name, variant=instance.variant.suffix, **words
            )
            parts.append(vocabulary.with_macros(code.rstrip("\n") + "\n", instance))
        name = template.stem if template.suffix in (".j2", ".jinja", ".jinja2") else template.name
        return {f"mvr_{unit.stem}_{name}": "\n".join(parts)}

    def _render(self, path: Path, **values: object) -> str:
        environment = self._environment(path.parent)
        try:
            return environment.get_template(path.name).render(**values)
        except jinja2.TemplateSyntaxError as error:
            location = Location(error.filename or str(path), error.lineno)
            raise FunctorError(str(error.message), location) from error
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            inside = [f for f in frames if Path(f.filename) in self.templates_read]
            at = Location(inside[-1].filename, inside[-1].lineno or 1) if inside else None
            cause = f"{type(error).__name__}: {error}"
            raise FunctorError(cause if at else f"{path}: {cause}", at) from error

    def _environment(self, folder: Path) -> jinja2.Environment:
        if folder not in self._environments:
            environment = jinja2.Environment(
                loader=_RecordingLoader(folder, self.templates_read),
                undefined=jinja2.StrictUndefined,
                trim_blocks=True,
                lstrip_blocks=True,
                keep_trailing_newline=True,
            )
            environment.filters |= {"comment": _comment, "markdown": _markdown, "repr": repr}
            environment.globals["vocabulary"] = vocabulary.expansions
            self._environments[folder] = environment
        return self._environments[folder]


class _RecordingLoader(jinja2.FileSystemLoader):
    def __init__(self, folder: Path, read: set[Path]) -> None:
        super().__init__(folder, encoding="utf-8-sig")
        self._read = read

    def get_source(
        self, environment: jinja2.Environment, template: str
    ) -> tuple[str, str, Callable[[], bool]]:
        source = super().get_source(environment, template)
        self._read.add(Path(source[1]))
        return source


def _banner(units: Sequence[Unit], template: str) -> str:
    sources = units[0].file.path.name if len(units) == 1 else "the functor files"
    return f"Generated by mvreduce-gen from {sources} and {template}. Edit those, not this file."
