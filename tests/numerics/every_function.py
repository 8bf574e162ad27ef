"""Calls every shipped function on awkward finite data, and lists a digest of each one's outputs.

test_environment.py runs it as a program, since a trap ends the process, and since OpenMP's threads
take their modes from the first call. Its arguments are the library, caller.c compiled, the modes,
and a folder in which each rank leaves its list.
"""

import contextlib
import ctypes
import hashlib
import itertools
import os
import sys
from ctypes import c_int64
from pathlib import Path

import numpy as np

from mvreduce.codegen.instance import Instance
from mvreduce.codegen.scan_instance import ScanInstance
from mvreduce.ir.model import Functor
from mvreduce.ir.variants import VARIANTS
from mvreduce.loading import load_all
from mvreduce.sources import shipped_functors
from mvreduce.testing.library import Layout, Library

CALLER = ctypes.CDLL(sys.argv[2])
UNUSUAL = sys.argv[3] == "unusual"
ACROSS_RANKS = hasattr(CALLER, "join_ranks")
LENGTHS = (0, 36)
LONG = 66000  # which is cut into parts for several threads, whose results are then merged
ALSO_LONG = ("nrm2", "stats", "dotc", "axpby_norm2", "scan_sum")


class Watched(Library):
    def _run(self, name, *arguments):
        if UNUSUAL:
            CALLER.set_unusual_modes()
        else:
            CALLER.set_default_modes()
        CALLER.raise_own_flag()
        super()._run(name, *arguments)
        flags_kept, modes = CALLER.has_only_own_flag(), CALLER.has_unusual_modes()
        CALLER.set_default_modes()
        assert flags_kept, f"{name} changed the caller's flags"
        assert modes == UNUSUAL, f"{name} changed the caller's modes"

    def block_axpy(self, variant, a, x, y):
        n, one = c_int64(x.shape[1]), c_int64(1)
        a, x, y = (ctypes.c_void_p(array.ctypes.data) for array in (a, x, y))
        self._run(f"block_axpy_{variant}", Layout(1, 0), n, a, one, x, one, n, one, y, one, n, one)


def data(dtype, n):
    """A row each of zeros, ordinary, huge and subnormal values."""
    ordinary = np.resize([3, 4, -0.1, 0.7, 0], 2 * n)
    if np.dtype(dtype).kind in "iu":
        return np.array([ordinary[:n] * 0, abs(ordinary[:n])], dtype)
    limits = np.finfo(dtype)
    sizes = [0, 1, limits.max / 4, limits.smallest_normal / 64]
    parts = np.outer(sizes, ordinary).astype(limits.dtype)
    return parts.view(dtype)[:, :n].copy()


def outputs(library, defined, variant, n):
    x = data(variant.dtype, n)
    if not isinstance(defined, Functor):
        library.call_scan(ScanInstance(defined, variant), x, x, Layout(1, n), 0)
        return [x]
    instance = Instance(defined, variant)
    sites = n // 12 if instance.takes_sites else n
    layout = Layout(1, sites)
    weights = [data("complex128", sites)[None, :2]] if instance.weights else []
    arguments = [
        data(p.storage.dtype, sites * p.elements)
        if p.is_vector
        else np.full(len(x), 0.3, p.kind.dtype)
        for p in instance.parameters
    ]
    results = list(library.call(instance, arguments, layout, *weights).values())
    if defined.all_pairs:
        x = data(variant.dtype, sites * instance.vectors[0].elements)
        results.append(library.call_all_pairs(instance, x, x.copy(), layout, *weights))
    return arguments + results


def main():
    library = Watched(sys.argv[1], "cpu")
    if ACROSS_RANKS:
        assert CALLER.join_ranks(library._context) == 0
    definitions = [defined for file in load_all(shipped_functors()) for defined in file.definitions]
    digests = []
    for defined in definitions:
        is_scan = not isinstance(defined, Functor)
        modes = [contextlib.nullcontext, *([] if is_scan else [library.reproducible])]
        lengths = (*LENGTHS, LONG) if defined.name in ALSO_LONG else LENGTHS
        hashed = hashlib.sha256()
        for variant, mode, n in itertools.product(defined.variants, modes, lengths):
            if n == LONG and variant.suffix != "d":
                continue
            with mode():
                for array in outputs(library, defined, variant, n):
                    hashed.update(array)
        digests.append(f"{defined.name} {hashed.hexdigest()}")
    for suffix, n in itertools.product("sdcz", (*LENGTHS, LONG)):
        variant = VARIANTS[suffix]
        x, y = data(variant.dtype, n), data(variant.dtype, n)
        for row in range(len(x)):
            library.block_axpy(suffix, np.full(1, 0.3, variant.kind.dtype), x[row:], y[row:])
        digests.append(f"block_axpy {hashlib.sha256(y).hexdigest()}")
    Path(sys.argv[4], str(os.getpid())).write_text("\n".join(digests))
    if ACROSS_RANKS:
        CALLER.leave_ranks()
    else:  # the one worker thread, which the library started, has the modes of its caller
        assert CALLER.threads_with_unusual_modes() == UNUSUAL


main()
