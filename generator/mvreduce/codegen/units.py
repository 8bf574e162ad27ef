"""What is generated from each functor file, once functors and variants are selected."""

from __future__ import annotations

import hashlib
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..ir.errors import FunctorError
from ..ir.fingerprint import fingerprint
from ..ir.model import Functor, FunctorFile, Scan
from ..ir.variants import VARIANTS, Variant
from . import outputs
from .instance import Instance
from .scan_instance import ScanInstance


@dataclass(frozen=True)
class Entry:
    """A selected functor, in its selected variants."""

    definition: Functor
    instances: list[Instance]

    @property
    def shown(self) -> Instance:
        """The instance that stands for all in the reference."""
        return max(reversed(self.instances), key=lambda instance: instance.variant.is_plain)

    @property
    def overloads(self) -> list[Instance]:
        """The instances that C++ can tell apart. Without vectors, several have the same types."""
        first: dict[tuple[str, ...], Instance] = {}
        for f in self.instances:
            elements = (vector.variant.element_type for vector in f.vectors)
            first.setdefault((*elements, *(c.kind.c for c in f.coefficients)), f)
        return list(first.values())


@dataclass(frozen=True)
class ScanEntry:
    scan: Scan
    instances: list[ScanInstance]


@dataclass(frozen=True)
class Unit:
    """What is generated from one functor file."""

    file: FunctorFile
    stem: str  # which its outputs are named after
    entries: list[Entry]
    scan_entries: list[ScanEntry]
    gpu_sample: Container[str] = ()  # if not empty, the only functions that get GPU kernels

    @classmethod
    def of(
        cls,
        file: FunctorFile,
        stem: str,
        names: Container[str],
        suffixes: Container[str],
        gpu_sample: Container[str] = (),
    ) -> Unit:
        unit = cls(file, stem, [], [], gpu_sample)
        for defined in file.definitions:
            wanted = [v for v in defined.variants if v.suffix in suffixes and defined.name in names]
            if wanted and isinstance(defined, Scan):
                scans = [ScanInstance(defined, variant) for variant in wanted]
                unit.scan_entries.append(ScanEntry(defined, scans))
            elif wanted and isinstance(defined, Functor):
                instances = [Instance(defined, variant, unit.owner) for variant in wanted]
                first: dict[object, Instance] = {}
                for instance in instances:
                    instance.twin = first.setdefault(instance.kernel_key, instance)
                unit.entries.append(Entry(defined, instances))
        return unit

    @cached_property
    def owner(self) -> str:
        """Whose functors these are. It is part of their symbols, which therefore never clash.

        Users' files are told apart by a digest of all that they define.
        """
        if self.file.is_shipped:
            return "lib"
        each = (fingerprint(defined, defined.variants[0]) for defined in self.file.definitions)
        return f"user_{hashlib.sha256(''.join(each).encode()).hexdigest()[:8]}"

    @property
    def outputs(self) -> dict[str, str]:
        """The file that each template gives."""
        return outputs.of_functor_file(self.stem, outputs.OPTIONS)

    @property
    def instances(self) -> list[Instance]:
        return [instance for entry in self.entries for instance in entry.instances]

    @property
    def originals(self) -> list[Instance]:
        """The instances that do not use the kernels of another."""
        return [instance for instance in self.instances if instance.twin is instance]

    @property
    def typed_variants(self) -> list[Variant]:
        """Those whose elements need a C++ type of their own."""
        variants = (vector.variant for f in self.instances for vector in f.vectors)
        return [variant for variant in dict.fromkeys(variants) if variant.has_own_type]

    @property
    def single_passes(self) -> list[Instance]:
        """All that have kernels of their own: the functors of one pass, and the others' passes."""
        return [each for f in self.originals for each in [*f.passes, *f.aliased_passes] or [f]]

    @property
    def described(self) -> list[Instance]:
        """All that have a descriptor, with each functor after its passes."""
        return [each for f in self.originals for each in (*f.passes, *f.aliased_passes, f)]

    @property
    def on_gpu(self) -> list[Instance]:
        """Those of `described` that get GPU kernels."""
        wanted = {f.twin for f in self.instances if self._is_sampled(f.name)}
        originals = (f for f in self.originals if f in wanted)
        return [each for f in originals for each in (*f.passes, *f.aliased_passes, f)]

    @property
    def scans_on_gpu(self) -> list[ScanInstance]:
        return [scan for scan in self.scans if self._is_sampled(scan.name)]

    def _is_sampled(self, name: str) -> bool:
        return not self.gpu_sample or name in self.gpu_sample

    def wanted_outputs(self, options: frozenset[str]) -> dict[str, str]:
        """Those of `outputs` that these options ask for. A .cu file is wanted if it has kernels."""
        has_kernels = self.on_gpu or self.scans_on_gpu
        return outputs.of_functor_file(self.stem, options if has_kernels else options - {"cuda"})

    @property
    def has_halves(self) -> bool:
        return any(f.has_encoding("half", "bfloat16") for f in self.originals)

    @property
    def has_loops(self) -> bool:
        return any(f.has_loops for f in self.originals)

    @property
    def scans(self) -> list[ScanInstance]:
        return [instance for entry in self.scan_entries for instance in entry.instances]


def select(
    files: Sequence[FunctorFile],
    stems: Sequence[str],
    functors: str,
    variants: str,
    gpu_sample: str = "",
) -> list[Unit]:
    """The files of which anything is selected. An empty list of names selects all."""
    defined = {functor.name for file in files for functor in file.definitions}
    names = words(functors) or defined
    if unknown := names - defined:
        raise FunctorError(f"--functors names what no file defines: {', '.join(sorted(unknown))}")
    used = (v.suffix for file in files for functor in file.definitions for v in functor.variants)
    known = dict.fromkeys([*VARIANTS, *used])
    wanted = words(variants) or known.keys()
    if not wanted <= known.keys():
        raise FunctorError(
            f"variants must be some of {' '.join(known)}, apart by spaces, not {variants!r}"
        )
    units = [
        Unit.of(file, stem, names, wanted, words(gpu_sample))
        for file, stem in zip(files, stems, strict=True)
    ]
    functions = {f.name for unit in units for f in unit.instances}
    functions |= {scan.name for unit in units for scan in unit.scans}
    if not functions:
        raise FunctorError(f"none of the selected functors has any of the variants {variants}")
    if unknown := words(gpu_sample) - functions:
        raise FunctorError(
            f"--gpu-sample names what is not generated: {', '.join(sorted(unknown))}"
        )
    return [unit for unit in units if unit.entries or unit.scan_entries]


def words(text: str) -> set[str]:
    return set(text.replace(",", " ").split())
