"""Makes the descriptor of a functor or a scan: the structs of abi/descriptor.hpp, as plain data.

Generated code spells this table in C++, and jit lays the same table out in memory. Expressions are
valid within the namespace mvr::detail, and those of the kernels within mvr::cuda.
"""

from __future__ import annotations

from collections.abc import Sequence

from ..ir.kinds import Kind
from .cuda_plan import Kernel, kernels_of
from .instance import Instance
from .parts import PLAIN, Mode, Number, Vector
from .scan_instance import ScanInstance
from .tables import Constant, External, HostCode, KernelCode, Pointer, Record, Span, Value


def of_functor(f: Instance, cuda: bool = True) -> Pointer:
    """A detail::Functor. Without `cuda` it has no GPU kernels."""
    has_code = not f.passes  # or else its passes have
    body, modes = f"functors::{f.name}_body", f.analysis.modes
    cpu_kernels: list[Value] = [
        {"mode": Constant(f"Mode::{mode.name}"), "code": HostCode(f"&{_cpu_code(f, mode)}")}
        for mode in (modes if has_code else [])
    ]
    functor: Record = {
        "version": Constant("MVR_VERSION"),
        "vectors": Span("VectorInfo", f"{f.name}_vectors", [_vector(f, v) for v in f.vectors]),
        "coefficients": _numbers(f"{f.name}_coefficients", f.coefficients),
        "results": _numbers(f"{f.name}_results", f.results),
        "site": f.site,
        "accumulators": Span(
            "AccumulatorInfo", f"{f.name}_accumulators", [_accumulator(f, m) for m in modes]
        ),
        "cpu_kernels": Span("cpu::Kernel", f"{f.name}_cpu_kernels", cpu_kernels),
        "cuda_kernels": _in_cuda_file(cuda_table_of(f)) if cuda else None,
        "is_live": HostCode(f"&cpu::is_live<{body}>") if f.is_conditional and has_code else None,
        "passes": _passes(f, cuda) if f.passes else None,
        "is_ordered": f.ordered,
        "is_inner_product": f.is_inner_product,
        "uses_index": f.uses_index,
        "depends_on_order": f.depends_on_order,
        "finalises_with_coefficients": f.definition.finalises_with_coefficients or bool(f.passes),
        "is_conditional": f.is_conditional,
        "reduces": f.analysis.reduces,
        "has_block_kernels": f.has_block_kernels,
        "converts_halves": f.has_encoding("half"),
        "in_float": f.in_float,
        "takes_sites": f.takes_sites,
        "projects": f.weights is not None,
        "results_are_sums": f.weights is not None,
        "run_if_short": _short_way(f),
    }
    return Pointer("Functor", f"{f.name}_descriptor", functor)


def of_scan(s: ScanInstance, owner: str, cuda: bool = True) -> Pointer:
    """A detail::Scan."""
    scan: Record = {
        "version": Constant("MVR_VERSION"),
        "element_bytes": s.variant.size,
        "alignment": s.variant.size // s.variant.storage.parts,
        "is_exact": s.is_exact,
        "totals": _accumulator_info(PLAIN, f"reducers::Running<functors::{s.name}>"),
        "cpu_kernels": HostCode(f"&cpu::Scanner<functors::{s.name}>::kernels"),
        "cuda_kernels": _in_cuda_file(cuda_table_of_scan(s, owner)) if cuda else None,
    }
    return Pointer("Scan", f"{s.name}_descriptor", scan)


def cuda_table_of(f: Instance, nccl: bool = True) -> Pointer:
    kernels = Span("Kernel", f"{f.name}_kernels", list(map(_kernel, kernels_of(f, nccl))))
    return Pointer("detail::Span<Kernel>", f"MVR_CUDA_TABLE({f.owner}_{f.name})", kernels)


def cuda_table_of_scan(s: ScanInstance, owner: str) -> Pointer:
    kernels: Record = {
        name: KernelCode(f"scan_{name}<functors::{s.name}>")
        for name in ("by_tiles", "across_rows", "by_threads", "by_segments")
    }
    messages = Kernel(PLAIN, "messages", f"scan_messages<functors::{s.name}>", width=1)
    kernels["messages"] = _kernel(messages)
    return Pointer("ScanKernels", f"MVR_CUDA_TABLE({owner}_{s.name})", kernels)


def _short_way(f: Instance) -> HostCode | None:
    has_sites = f.has_arrays or f.site > 1 or bool(f.grouped or f.gathered)
    if has_sites or f.passes or f.is_conditional or f.has_encoding("half") or not f.vectors:
        return None
    return HostCode(f"&cpu::run_if_short<functors::{f.name}_body, {_cpu_code(f, PLAIN)}>")


def _cpu_code(f: Instance, mode: Mode) -> str:
    """Each instruction set takes its time to compile, so a kernel gets those that it gains by."""
    waits_for_copies = f.gathered or (not f.takes_sites and (f.site > 1 or mode is not PLAIN))
    waits_for_copies = waits_for_copies or f.has_loops
    widest = "baseline" if f.has_encoding("fixed") else "avx2" if waits_for_copies else "avx512"
    halves = ", /*HasHalves=*/true" * f.has_encoding("half")
    return f"cpu::Compiled<functors::{f.name}_body, {mode.summation}, cpu::{widest}{halves}>::code"


def _in_cuda_file(table: Pointer) -> External:
    return External(f"&cuda::{table.name}", table)


def _vector(f: Instance, vector: Vector) -> Record:
    storage, layout = vector.storage, vector.format
    alignment = f"detail::Order{{{layout.order_fields}}}.alignment({storage.size})"
    return {
        "name": vector.name,
        "element_bytes": storage.size,
        "alignment": Constant(alignment) if layout.is_grouped else storage.size // storage.parts,
        "written": vector.written,
        "format": f.first_of_format(vector),
        "order": {
            "site": layout.order.site,
            "group": layout.group,
            "together": layout.order.together,
            "has_scales": storage.is_fixed,
        },
        "parts": storage.parts,
        "per_n": vector.elements,
        "read": vector.read,
        "site_shape": Span("int", f"{f.name}_site{vector.position}", vector.shape),
        "is_gathered": vector.is_gathered,
        "is_table": vector.is_table,
    }


def _numbers(name: str, numbers: Sequence[Number]) -> Span:
    infos: list[Value] = [
        {"name": n.argument, "words": (2 if n.kind is Kind.COMPLEX else 1) * n.entries}
        for n in numbers
    ]
    return Span("NumberInfo", name, infos)


def _accumulator(f: Instance, mode: Mode) -> Record:
    if f.passes:
        return _accumulator_info(mode, None)
    adds_doubles = mode is PLAIN and f.analysis.has_only_sums
    finalise = f"&cpu::finalise<functors::{f.name}_body, {mode.summation}>"
    return _accumulator_info(mode, mode.accumulator(f.name), adds_doubles, finalise)


def _accumulator_info(
    mode: Mode, accumulator: str | None, adds_doubles: bool = False, finalise: str | None = None
) -> Record:
    return {
        "mode": Constant(f"Mode::{mode.name}"),
        "bytes": Constant(f"sizeof({accumulator})" if accumulator else "0", is_int64=True),
        "adds_doubles": adds_doubles,
        "reset": HostCode(f"&cpu::reset<{accumulator}>") if accumulator else None,
        "merge": HostCode(f"&cpu::merge<{accumulator}>") if accumulator else None,
        "finalise": HostCode(finalise) if finalise else None,
    }


def _passes(f: Instance, cuda: bool) -> Pointer:
    schedules = {"distinct": f.passes, "aliased": f.aliased_passes}
    passes: Record = {
        kind: Span("Pass", f"{f.name}_{kind}", [_pass(f, each, cuda) for each in schedule])
        for kind, schedule in schedules.items()
    }
    passes["reduce_alike"] = f.reduce_alike
    passes["carried"] = max(sum(len(each.results) for each in s[:-1]) for s in schedules.values())
    return Pointer("Passes", f"{f.name}_passes", passes)


def _pass(f: Instance, one: Instance, cuda: bool) -> Record:
    functor = of_functor(one, cuda)
    positions: Record = {
        role: Span("int", f"{one.name}_{role}_from", f.positions_for(one, role))
        for role in ("vectors", "coefficients", "results")
    }
    return {"functor": External(f"&{functor.name}", functor), **positions}


def _key(mode: Mode, form: str) -> Record:
    return {"mode": Constant(f"Mode::{mode.name}"), "form": Constant(f"Form::{form}")}


def _kernel(kernel: Kernel) -> Record:
    _mode, _form, _function, *sizes = vars(kernel).items()
    return {
        "key": _key(kernel.mode, kernel.form),
        "code": KernelCode(kernel.function),
        **{name: Constant(n) if isinstance(n, str) else n for name, n in sizes},
    }
