"""Describes a functor's GPU kernels to the extension, as descriptor.j2 does to a compiler."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..codegen.instance import Instance
from ..codegen.parts import PLAIN, Mode, Number, Vector
from ..codegen.scan_instance import ScanInstance
from ..ir.kinds import Kind
from .nvrtc import Kernel, Source

Description = dict[str, Any]


def of_functor(f: Instance, source: Source, device: int) -> Description:
    parts = [f, *f.passes, *f.repeated_passes]
    numbers = [n for each in parts for kernel in each.kernel_table for n in kernel.numbers]
    numbers += [_size(each, mode) for each in parts for mode in each.modes]
    expressions = list(dict.fromkeys(map(str, numbers)))
    return _functor(f, source, source.evaluate(expressions, device))


def of_scan(s: ScanInstance, source: Source) -> Description:
    def kernel(name: str) -> Kernel:
        return Kernel(source, f"scan_{name}<functors::{s.name}>")

    messages = {"is_reproducible": False, "form": "messages", "numbers": [1, 0, 0, 0, 0, 0]}
    return {name: kernel(name) for name in ("by_tiles", "across_rows", "by_threads")} | {
        "messages": messages | {"code": kernel("messages")},
        "element_bytes": s.variant.size,
        "alignment": s.variant.size // s.variant.storage.parts,
        "total_bytes": 8 * s.variant.storage.parts,
        "is_exact": s.is_exact,
    }


def _size(f: Instance, mode: Mode) -> str:
    return "0" if f.passes else f"sizeof({f.accumulator(mode)})"


def _functor(f: Instance, source: Source, values: Mapping[str, int]) -> Description:
    def passes(instances: Sequence[Instance]) -> list[Description]:
        return [{"functor": _functor(p, source, values), **f.positions_for(p)} for p in instances]

    return {
        "vectors": [_vector(f, vector) for vector in f.vectors],
        "coefficients": list(map(_number, f.coefficients)),
        "results": list(map(_number, f.results)),
        "site": f.site,
        "accumulators": [
            {
                "is_reproducible": mode is not PLAIN,
                "bytes": values[_size(f, mode)],
                "adds_doubles": f.adds_doubles(mode) and not f.passes,
            }
            for mode in f.modes
        ],
        "kernels": [
            {
                "is_reproducible": kernel.mode is not PLAIN,
                "form": kernel.form,
                "code": Kernel(source, kernel.function),
                "numbers": [values[str(number)] for number in kernel.numbers],
            }
            for kernel in f.kernel_table
        ],
        "distinct": passes(f.passes),
        "repeated": passes(f.repeated_passes),
        "reduce_alike": f.reduce_alike,
        "carried": f.carried,
        "flags": f.flags,
    }


def _vector(f: Instance, vector: Vector) -> Description:
    return {
        "name": vector.name,
        "element_bytes": vector.storage.size,
        "parts": vector.storage.parts,
        "written": vector.written,
        "format": f.first_of_format(vector),
        "site": vector.format.order.site,
        "group": vector.format.group,
        "together": vector.format.order.together,
        "has_scales": vector.storage.is_fixed,
        "per_n": vector.elements,
    }


def _number(number: Number) -> Description:
    return {"name": number.argument, "words": (1 + (number.kind is Kind.COMPLEX)) * number.entries}
