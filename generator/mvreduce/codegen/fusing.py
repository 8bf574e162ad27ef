"""Plans the GPU kernel that makes all of a functor's passes: what it keeps in shared memory."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from .instance import Instance
from .tuning import TUNING

_PACK_BYTES = 16


@dataclass(frozen=True)
class FusedPass:
    """A slot is the room for one pack in a thread's shared memory."""

    functor: Instance
    backward: bool
    takes: dict[str, int]  # the slot from which it takes a vector that an earlier pass has left
    leaves: dict[str, int]  # the slot in which it leaves a vector for a later pass
    wanted_later: set[str]  # the vectors that a later pass reads as this one leaves them


@dataclass(frozen=True)
class FusedPlan:
    passes: list[FusedPass]
    width: int  # the elements in a pack. Where a thread takes whole sites, a pack is one site.
    pack_bytes: int
    resident_blocks: int

    @property
    def held_slots(self) -> int:
        """For each row that stays in shared memory."""
        return 1 + max((slot for each in self.passes for slot in each.leaves.values()), default=-1)

    @property
    def held_bytes(self) -> int:
        return self.held_slots * self.pack_bytes


def fused_plan(f: Instance) -> FusedPlan | None:
    """None if the functor has one pass, or if its passes are to be launched apart."""
    if not _can_fuse(f):
        return None
    x, blocks = f.vectors[0], TUNING["fused_resident_blocks"]
    if f.site == 1 and not f.takes_sites:
        return FusedPlan(_held(f.passes), _PACK_BYTES // x.storage.size, _PACK_BYTES, blocks)
    site_bytes = round(f.site * x.bytes)
    in_registers = site_bytes * max(len(each.vectors) for each in f.passes)
    # Shared memory holds a site in words of 4 bytes.
    if site_bytes % 4 != 0 or in_registers > TUNING["max_held_bytes"]:
        return None
    is_large = in_registers > TUNING["max_fused_bytes"]
    return FusedPlan(_held(f.passes), f.site, site_bytes, 1 if is_large else blocks)


def _can_fuse(f: Instance) -> bool:
    """A thread must meet the same elements in every pass, in any order, a pack at a time."""
    return (
        1 < len(f.passes) <= TUNING["max_fused_passes"]
        and not f.gathered
        and len(f.vectors) <= TUNING["max_fused_vectors"]
        and len({(vector.format, vector.elements) for vector in f.vectors}) == 1
        and not any(
            each.ordered
            or each.weights
            or each.has_loops
            or each.site != f.site
            or each.definition.takes_aliases
            or len(each.definition.reductions) > TUNING["max_fused_reductions"]
            or len(each.definition.nodes) > TUNING["max_fused_operations"] * f.vectors[0].elements
            for each in f.passes
        )
    )


def _held(passes: Sequence[Instance]) -> list[FusedPass]:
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
