"""Plans the GPU kernel that makes all of a functor's passes: what it keeps in shared memory."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .instance import Instance

# Beyond these the kernel would spill registers, or hold too little of each vector to gain by it.
_MOST_VECTORS = 8
_MOST_REDUCTIONS = 8
_MOST_PASSES = 8
_MOST_OPERATIONS = 100
_MOST_PACK_BYTES = 64  # in a grouped order a pack is a whole site


@dataclass(frozen=True)
class FusedPass:
    """A slot is the room for one pack in a thread's shared memory."""

    functor: Instance
    backward: bool
    takes: dict[str, int]  # the slot from which it takes a vector that an earlier pass has left
    leaves: dict[str, int]  # the slot in which it leaves a vector for a later pass
    wanted_later: set[str]  # the vectors that a later pass reads as this one leaves them


def can_fuse(passes: Sequence[Instance]) -> bool:
    """A thread must meet the same elements in every pass, in any order, a pack at a time."""
    vectors = {vector.name: vector.format for each in passes for vector in each.vectors}
    return (
        1 < len(passes) <= _MOST_PASSES
        and len(vectors) <= _MOST_VECTORS
        and len(set(vectors.values())) == 1
        and all(format.storage.is_fixed or not format.is_grouped for format in vectors.values())
        and not any(
            each.takes_sites
            or each.site_reductions
            or each.site * each.vectors[0].format.bytes > _MOST_PACK_BYTES
            or each.ordered
            or each.definition.takes_repeats
            or len(each.vector_reductions) > _MOST_REDUCTIONS
            or len(each.definition.nodes) > _MOST_OPERATIONS
            for each in passes
        )
    )


def fused_passes(passes: Sequence[Instance]) -> list[FusedPass]:
    held: dict[str, int] = {}
    fused = []
    for k, each in enumerate(passes):
        takes = {v.name: held[v.name] for v in each.vectors if v.read and v.name in held}
        names = {*held, *(v.name for v in each.vectors)}
        wanted = {name for name in names if _is_read_next(name, passes[k + 1 :])}
        held = {name: slot for name, slot in held.items() if name in wanted}
        leaves = {}
        for v in each.vectors:
            is_new = v.written or (v.read and v.name not in held)
            if is_new and v.name in wanted:
                free = next(slot for slot in itertools.count() if slot not in held.values())
                leaves[v.name] = held.setdefault(v.name, free)
        # Each pass starts where the last one ended, which is still in L2. The last ends at the
        # start of the vectors, where the caller's next kernel is likely to begin.
        fused.append(FusedPass(each, (len(passes) - k) % 2 == 1, takes, leaves, wanted))
    return fused


def _is_read_next(name: str, later: Sequence[Instance]) -> bool:
    """Whether a later pass reads the vector before any overwrites it."""
    uses = (v for each in later for v in each.vectors if v.name == name and (v.read or v.written))
    return next((v.read for v in uses), False)
