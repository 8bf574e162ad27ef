"""The graph of a function that is being traced, with what the language must know of it so far."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from ..ir.errors import FunctorError, Location
from ..ir.graph import Graph, Node
from ..ir.variants import Variant

MAX_OPERATIONS = 2000
# In a functor of sites, whose arithmetic is compiled only once. More may be traced, since the
# signs and the factors of i that go into a contraction become part of it.
MAX_SITE_OPERATIONS, _MAX_TRACED = 6000, 30_000

recording: ContextVar[Recorder | None] = ContextVar("the active recorder", default=None)


class Recorder(Graph, ABC):
    """Symbols reach NumPy's functions through the abstract methods, which numpy_names.py fills in.

    A function that is traced again is given the `known` nodes of its first trace.
    """

    def __init__(self, variants: Sequence[Variant], known: Iterable[Node] = ()) -> None:
        super().__init__(variants, known)
        self.is_retrace = bool(self._nodes)
        self.condition: Node | None = None  # of only_if
        self.has_stores = False
        self.takes_sites = False  # its parameters are Site[...], so an "element" is a whole site
        self.gathers = False
        self.long_sites: set[str] = set()  # the parameters that a GPU thread should not load alone
        # Where each temporary was written that nothing has read since.
        self.unread_writes: dict[object, Location | None] = {}
        self.operations = self.products = 0  # so far; the second are those of contractions

    @contextmanager
    def active(self) -> Iterator[None]:
        token = recording.set(self)
        try:
            yield
        finally:
            recording.reset(token)

    def count_operation(self) -> None:
        self.operations += 1
        limit = _MAX_TRACED if self.takes_sites else MAX_OPERATIONS
        if self.operations > limit:
            raise FunctorError(f"the functor is too large: over {limit} operations")

    @abstractmethod
    def call(self, name: str, in_numpy: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
        """Record NumPy's function of this name. `in_numpy` does the same on real arrays."""

    @abstractmethod
    def method(self, symbol: Any, name: str) -> Callable[..., Any]:
        """The method of NumPy's arrays that has this name, bound to `symbol`."""

    @abstractmethod
    def apply_to_arrays(self, op: str, *operands: Any) -> Any:
        """Record one of OPERATIONS in a functor of sites, where an operand is an array."""
