"""A functor or a scan in one variant, and its compiled code."""

from __future__ import annotations

import threading
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from .. import sources
from ..codegen.instance import Instance
from ..codegen.scan_instance import ScanInstance
from ..codegen.units import Unit
from ..ir.model import Functor, FunctorFile, Scan
from ..ir.variants import Variant
from . import cpu, description
from .fingerprint import fingerprint
from .native import native
from .nvrtc import Source

if TYPE_CHECKING:
    from ..codegen.rendering import Renderer

_HOST = -1
# Loaded code is never freed, so equal functors share it, however often they are defined.
_programs: dict[str, Program] = {}


def program_of(defined: Functor | Scan, variant: Variant) -> Program:
    key = fingerprint(defined, variant)
    return _programs.get(key) or _programs.setdefault(key, Program(defined, variant, key))


@cache
def _renderer() -> Renderer:
    from ..codegen.rendering import Renderer  # noqa: PLC0415 (cached code needs no Jinja)

    return Renderer(sources.TEMPLATES, [], frozenset(), sources.version_number())


class Program:
    def __init__(self, defined: Functor | Scan, variant: Variant, key: str) -> None:
        file = FunctorFile(Path(f"{defined.name}.py"), "", [defined], [], is_shipped=False)
        self._unit = Unit.of(file, "jit", [defined.name], [variant.suffix])
        self.instance: Instance | ScanInstance = (self._unit.instances or self._unit.scans)[0]
        self._key = key
        self.gpu_source = Source(key, lambda: self._files("cuda.cu.j2"))
        self._descriptors: dict[tuple[bool, bool], int] = {}
        self._lock = threading.RLock()

    def descriptor(self, on_cpu: bool, device: int) -> int:
        """Its address. A call on a GPU needs the CPU's code too if MPI merges its accumulators."""
        with self._lock:
            key = (on_cpu, device != _HOST)
            if key not in self._descriptors:
                self._descriptors[key] = self._make(on_cpu, device)
            return self._descriptors[key]

    def _make(self, on_cpu: bool, device: int) -> int:
        f = self.instance
        if device == _HOST:
            return cpu.descriptor(
                self._key, f.name, lambda: self._files("cpu.cpp.j2", "c_header.h.j2")
            )
        of_cpu = self.descriptor(True, _HOST) if on_cpu else 0
        if isinstance(f, ScanInstance):
            return native.scan_on_gpu(description.of_scan(f, self.gpu_source), of_cpu)
        return native.functor_on_gpu(description.of_functor(f, self.gpu_source, device), of_cpu)

    def _files(self, *templates: str) -> dict[str, str]:
        unit = self._unit
        return {
            unit.outputs[template]: _renderer().whole_file(template, [unit], unit=unit)
            for template in (*templates, "functors.hpp.j2")
        }
