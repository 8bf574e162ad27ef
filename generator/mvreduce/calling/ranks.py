"""Reductions across processes, with the communicators of mpi4py or of NCCL."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from .native import native

Merge = Callable[[Any, Any, Any], None]


class Ranks(native.Contexts):
    """Makes the calls that are given it as `ranks=` global. All the ranks make one together.

    `communicator` is an mpi4py intracommunicator, or an NCCL communicator: CuPy's, nccl4py's, or an
    ncclComm_t as an integer. `first_index` is the sum of the lower ranks' lengths, which spares a
    functor that uses index() a collective. `timeout` is in seconds, and is for NCCL.
    """

    def __init__(
        self, communicator: Any, *, first_index: int | None = None, timeout: float = 600
    ) -> None:
        super().__init__()
        if first_index is not None and first_index < 0:
            raise ValueError(f"first_index is negative: {first_index}")
        if not timeout > 0:
            raise ValueError(f"timeout must be over 0, not {timeout}")
        first = -1 if first_index is None else first_index
        self._communicator = communicator  # an NCCL communicator must outlive its use
        mpi = sys.modules.get("mpi4py.MPI")
        if mpi and isinstance(communicator, mpi.Intracomm):
            self._join_by_mpi(MpiCommunicator(mpi, communicator), first)
            return
        handle = getattr(communicator, "comm", None) or getattr(communicator, "ptr", communicator)
        if type(handle) is not int or handle <= 0:
            raise TypeError(
                "communicator must be an mpi4py intracommunicator or an NCCL communicator, and not "
                f"{communicator!r}"
            )
        self._join_by_nccl(handle, first, timeout)

    def close(self) -> None:
        """Wait for its calls and free what they hold, as before NCCL's communicator is freed."""
        self._close()


class MpiCommunicator:
    """The collectives of runtime/ranks/communicator.hpp, on duplicates of a communicator."""

    def __init__(self, mpi: Any, communicator: Any) -> None:
        self._mpi = mpi
        self.rank, self.size = communicator.rank, communicator.size
        self._forward = communicator.Dup()
        self._backward = communicator.Split(0, self.size - self.rank)

    def merge(self, words: memoryview, merge: Merge) -> None:
        self._run(self._forward.Allreduce, words, merge)

    def merge_lower(self, words: memoryview, merge: Merge) -> None:
        self._run(self._forward.Exscan, words, merge)

    def merge_higher(self, words: memoryview, merge: Merge) -> None:
        self._run(self._backward.Exscan, words, merge)

    def _run(self, collective: Any, words: memoryview, merge: Merge) -> None:
        """The message is one element of its type, so that MPI cannot split it."""
        whole = self._mpi.UINT64_T.Create_contiguous(len(words) // 8).Commit()
        operation = self._mpi.Op.Create(merge, commute=False)
        try:
            collective(self._mpi.IN_PLACE, [words, 1, whole], operation)
        finally:
            operation.Free()
            whole.Free()

    def __del__(self) -> None:
        if not self._mpi.Is_finalized():
            self._forward.Free()
            self._backward.Free()
