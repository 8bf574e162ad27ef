"""Runs functor files, and gathers what they define."""

from __future__ import annotations

import itertools
import runpy
import sys
from collections.abc import Sequence
from pathlib import Path

from .ir.errors import FunctorError, located
from .ir.model import Functor, FunctorFile, Scan
from .language import registry
from .sources import is_shipped


def load(path: Path) -> FunctorFile:
    """Run `path` as Python runs a script, so that it can import the modules beside it."""
    if not path.is_file():
        raise FunctorError(f"{path}: no such file")
    folder = path.resolve().parent
    known = set(sys.modules)
    sys.path.append(str(folder))
    try:
        with registry.collect(str(path)) as functors:
            namespace = runpy.run_path(str(path))
    except (Exception, SystemExit) as error:
        raise located(error, path) from error
    finally:
        sys.path.remove(str(folder))
    files = {
        name: getattr(sys.modules[name], "__file__", None) for name in set(sys.modules) - known
    }
    imports = {name: Path(file) for name, file in files.items() if file}
    for name, file in imports.items():
        if folder in (file.parent, file.parents[name.count(".") + (file.stem == "__init__")]):
            del sys.modules[name]  # the next file may have a different helper of this name
    if not functors:
        raise FunctorError(f"{path}:1: defines no functor")
    return FunctorFile(
        path, namespace.get("__doc__") or "", functors, sorted(imports.values()), is_shipped(path)
    )


def load_all(paths: Sequence[Path]) -> list[FunctorFile]:
    files = [load(path) for path in paths]
    first: dict[tuple[bool, str, str], Functor | Scan] = {}
    for shipped, functor in ((file.is_shipped, f) for file in files for f in file.definitions):
        has_block = isinstance(functor, Functor) and functor.all_pairs
        names = [functor.name, *([f"block_{functor.name}"] if has_block else [])]
        for name, variant in itertools.product(names, functor.variants):
            earlier = first.setdefault((shipped, name, variant.suffix), functor)
            if earlier is not functor:
                raise FunctorError(
                    f"a functor named {name} is already defined at {earlier.location}",
                    functor.location,
                )
    return files
