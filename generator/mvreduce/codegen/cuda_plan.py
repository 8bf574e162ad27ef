"""Chooses the CUDA kernels of a functor in one variant, and how much of a site a thread holds."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

from .code import code_of
from .fusing import fused_plan
from .instance import Instance
from .parts import PLAIN, Mode
from .tuning import TUNING


@dataclass(frozen=True)
class Kernel:
    """The function and the sizes are C++, within the namespace mvr::cuda."""

    mode: Mode
    form: str
    function: str
    # These are the members that end a cuda::Kernel, in its order.
    width: str | int
    rows: str | int = 0
    accumulator_bytes: str | int = 0
    table_words: str | int = 0
    held_bytes: str | int = 0
    shared_bytes: str | int = 0
    resident_blocks: int = 0
    fan_in: str | int = 0


def traits(f: Instance) -> dict[str, int | bool]:
    """The members of cuda::KernelTraits."""
    packed_bytes = _packed_bytes(f)
    return {
        "site": f.site,
        "packed_bytes": packed_bytes,
        "bytes_read": math.floor(f.bytes_read) or packed_bytes,
        "bytes_moved": math.floor(f.bytes_read + f.bytes_written) or packed_bytes,
        "operations": len(f.definition.nodes),
        "only_reduces": _only_reduces(f),
        "binned_terms": f.analysis.binned_terms,
        "in_float": f.in_float,
        "rounded_sites": sum(vector.storage.is_fixed for vector in f.written),
        "shares": shares(f),
        "piece": piece(f),
        "holds_sites": sum(v.bytes for v in f.vectors if not (f.gathered and v.read))
        <= TUNING["max_held_bytes"],
    }


def piece(f: Instance) -> int:
    """The elements of a site that a thread holds in registers at once."""
    element, site = code_of(f).element, f.site
    size = element.size if element.is_inlined else 0
    size += TUNING["load_size"] * len(f.vectors) + TUNING["reduction_size"] * len(f.element_terms)
    element_bytes = sum(vector.bytes for vector in f.vectors)
    max_size = TUNING["max_unrolled_site"]
    is_short = site * size <= max_size and site * element_bytes <= TUNING["max_unrolled_bytes"]
    if is_short or f.has_encoding("fixed"):
        return site
    longest = min(max_size / 2 / size, TUNING["max_piece_bytes"] / element_bytes)
    divisors = [d for d in range(1, site + 1) if site % d == 0 and (d == 1 or d <= longest)]
    # A multiple of four elements keeps the pieces aligned for the widest loads.
    return max(divisors, key=lambda d: (min(d & -d, 16), d) if d % 4 == 0 else (0, d))


def shares(f: Instance) -> int:
    """Into how many parts the binned sums are divided, so that one thread can hold a part."""
    sums = f.analysis.binned_terms
    is_suited = f.analysis.has_only_sums and _only_reduces(f) and not f.is_conditional
    if not is_suited or f.site > 1 or sums <= TUNING["max_held_binned_sums"]:
        return 1
    needed = (sums - 1) // TUNING["binned_sums_in_share"]
    return min(1 << needed.bit_length(), TUNING["max_shares"])


def kernels_of(f: Instance, nccl: bool = True) -> Iterator[Kernel]:
    """Without `nccl`, it has none of the kernels that merge the accumulators of ranks."""
    body = f"{f.name}_on_gpu"
    table_words = f"Parameters<{body}>::table_words"
    if fused := fused_plan(f):
        yield Kernel(
            PLAIN,
            "fused",
            f"fused_kernel<{body}, Form::fused>",
            fused.width,
            accumulator_bytes=f"fused_slot_bytes<{body}::Passes>",
            table_words=table_words,
            held_bytes=fused.held_bytes,
            resident_blocks=fused.resident_blocks,
        )
        if f.site == 1 and not f.takes_sites:
            function = f"fused_kernel<{body}, Form::fused_short>"
            yield Kernel(PLAIN, "fused_short", function, fused.width, table_words=table_words)
    if f.passes:
        return
    for mode, form in _forms(f):
        if form == "sites":
            block = f"SiteBlock<{body}, {mode.summation}>"
            yield Kernel(
                mode,
                form,
                f"sites_kernel<{body}, {mode.summation}>",
                width=f"{block}::weights",
                rows=f"{block}::sites",
                accumulator_bytes=f"{block}::partial_bytes",
                table_words=table_words,
                shared_bytes=f"{block}::shared_bytes",
                fan_in=f"{block}::fan_in",
            )
            continue
        shape = f"TilingOf<{body}, Mode::{mode.name}, Form::{form}>"
        function = f"{'segments' if form == 'segments' else 'batch'}_kernel"
        function += f"<{body}, {mode.summation}, {shape}>"
        numbers = f"{shape}::width", f"{shape}::rows", f"sizeof({mode.accumulator(f.name)})"
        yield Kernel(mode, form, function, *numbers, table_words)
    if nccl and f.results and f.vectors and not f.weights:
        for mode in f.analysis.modes:
            function = f"messages_kernel<{body}, {mode.summation}>"
            threads = "message_threads" if f.takes_sites else 1
            yield Kernel(mode, "messages", function, threads, table_words=table_words)
    if f.has_pairs_kernel:
        function = f"pairs_kernel<{body}, {body}::{f.vectors[0].name}_vector::Value>"
        size = f"sizeof(PairAccumulators<{PLAIN.accumulator(f.name)}>)"
        numbers = "PairTiling::width", "PairTiling::rows", size
        yield Kernel(PLAIN, "all_pairs", function, *numbers, "block_table_words")
    if f.definition.all_pairs and f.definition.is_projected_inner_product:
        yield from _meson_field(f)


def _forms(f: Instance) -> list[tuple[Mode, str]]:
    """Each takes its time to compile, so only plain reductions, which gain most, get every form."""
    modes = f.analysis.modes
    if f.takes_sites:
        return [(mode, "sites") for mode in modes]
    forms = [(mode, "strided") for mode in modes]
    forms += [(mode, "segments") for mode in modes if f.vectors]
    if f.definition.takes_aliases or not f.vectors:
        return forms
    # With many reductions a reproducible vectorised kernel would spill. In narrow storage and in
    # grouped orders, only the default mode is meant to be fast.
    is_narrow = f.in_float or f.has_encoding("half", "bfloat16")
    if not code_of(f).inlines_reducers or is_narrow or f.grouped:
        return [*forms, (PLAIN, "vectorised")]
    forms += [(mode, "vectorised") for mode in modes if mode is PLAIN or _only_reduces(f)]
    if _only_reduces(f) and not f.definition.pass_of:
        forms += [(PLAIN, "thread_per_vector"), (PLAIN, "thread_per_line")]
    return forms


def _meson_field(f: Instance) -> Iterator[Kernel]:
    x = f.vectors[0]
    if x.elements > TUNING["max_paired_site"] or x.storage.size < 8 or f.in_float:
        return
    if x.format.order.remainder:
        return
    natural = f"detail::Element<{x.storage.cxx}, {x.elements}, 1, {x.elements}, false, false>"
    element = x.format.in_kernels if x.format.is_grouped else natural
    yield Kernel(
        PLAIN,
        "all_pairs",
        f"site_pairs_kernel<{element}>",
        "site_pairs_weights",
        table_words="block_table_words",
        shared_bytes=f"SitePairs<{element}>::shared_bytes",
    )


def _only_reduces(f: Instance) -> bool:
    return not f.written and not f.analysis.site_reductions


def _packed_bytes(f: Instance) -> int:
    """The element size that sets the width of packs.

    Stores of over 16 bytes a thread would each fill half of a sector, and run at half speed.
    """
    smallest = min((vector.storage.size for vector in f.vectors), default=f.variant.size)
    return max((vector.storage.size for vector in f.written), default=smallest)
