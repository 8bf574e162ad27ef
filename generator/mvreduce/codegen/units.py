"""What is generated from each functor file, once functors and variants are selected."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass

from ..ir.errors import FunctorError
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

    @classmethod
    def of(
        cls, file: FunctorFile, stem: str, names: Container[str], suffixes: Container[str]
    ) -> Unit:
        unit = cls(file, stem, [], [])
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

    @property
    def owner(self) -> str:
        """Whose functors these are. It is part of their symbols, which therefore never clash."""
        return "lib" if self.file.is_shipped else "user"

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
        return [each for f in self.originals for each in [*f.passes, *f.repeated_passes] or [f]]

    @property
    def scans(self) -> list[ScanInstance]:
        return [instance for entry in self.scan_entries for instance in entry.instances]


def select(
    files: Sequence[FunctorFile], stems: Sequence[str], functors: str, variants: str
) -> list[Unit]:
    """An empty list of `functors` or of `variants` means all."""
    defined = {functor.name for file in files for functor in file.definitions}
    names = set(functors.replace(",", " ").split()) or defined
    if unknown := names - defined:
        raise FunctorError(f"--functors names what no file defines: {', '.join(sorted(unknown))}")
    used = (v.suffix for file in files for functor in file.definitions for v in functor.variants)
    known = dict.fromkeys([*VARIANTS, *used])
    wanted = set(variants.replace(",", " ").split()) or known.keys()
    if not wanted <= known.keys():
        raise FunctorError(
            f"variants must be some of {' '.join(known)}, apart by spaces, not {variants!r}"
        )
    return [Unit.of(file, stem, names, wanted) for file, stem in zip(files, stems, strict=True)]
