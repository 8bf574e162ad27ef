"""The parameters of a functor that is written for one site."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from ...ir.errors import FunctorError
from ...ir.formats import MAX_SITE
from ...ir.graph import Level, Node
from ...ir.variants import OwnVariant
from ..recorder import Recorder
from ..symbols import Value, check_assignable, if_same, is_access, node_of
from .arrays import SiteArray
from .shapes import Shape

__all__ = ["Site", "SiteShape", "SiteVector", "Weights"]

_LONG_SITE = 100  # elements


@dataclass(frozen=True)
class SiteShape:
    shape: Shape
    is_gathered: bool = False

    @classmethod
    def of(cls, shape: Sequence[Any], is_gathered: bool = False) -> SiteShape:
        if not all(type(length) is int and length > 0 for length in shape):
            raise FunctorError(f"the shape of a site is positive integers, not {tuple(shape)}")
        if math.prod(shape) > MAX_SITE:
            raise FunctorError(
                f"a site of shape {tuple(shape)} is too large: over {MAX_SITE} elements"
            )
        return cls(tuple(shape), is_gathered)


if TYPE_CHECKING:
    from typing import Annotated as Site
else:

    class Site:
        """`x: Site[In, 4, 3]` is a vector whose sites have that shape. `Site[In]` has one value."""

        def __class_getitem__(cls, given: Any) -> Any:
            access, *shape = given if isinstance(given, tuple) else (given,)
            if not is_access(access):
                raise FunctorError("Site takes In, InOut or Out first, as in Site[In, 4, 3]")
            return Annotated[access, SiteShape.of(shape)]


class Weights(Value):
    """A parameter that stands for m weight vectors, which `Project` takes."""

    def __init__(self, graph: Recorder, name: str) -> None:
        self.graph = graph
        self.name = name

    @property
    def node(self) -> Node:
        raise FunctorError(f"{self.name} is Weights, which only Project(values, {self.name}) takes")


class SiteVector:
    """The cells of a vector parameter. `peers` are all those of its functor, itself included."""

    def __init__(
        self,
        graph: Recorder,
        name: str,
        access: str,
        own: OwnVariant,
        shape: Shape,
        peers: list[SiteVector],
    ) -> None:
        self.graph, self.name, self.access, self.own, self.shape = graph, name, access, own, shape
        self.size = math.prod(shape)
        self.kinds = graph.kinds_of(own)
        self.written = False
        self.components: dict[int, Node] = {}  # an Out has only those that have been assigned
        if access != "Out":
            whole = graph.node("vector", Level.ELEMENT, self.kinds, detail=name)
            self.components = {
                c: graph.node("component", Level.ELEMENT, self.kinds, [whole], c)
                for c in range(self.size)
            }
        if self.size >= _LONG_SITE and not all(
            v.of_vector(own).format.is_grouped for v in graph.variants
        ):
            graph.long_sites.add(name)
        self._peers = peers
        peers.append(self)

    def symbol(self) -> SiteArray:
        return SiteArray(self.graph, self, range(self.size), self.shape)

    def stored(self) -> Node:
        """The whole site, as it is written to memory."""
        return self._site_node("site", [self.components[c] for c in range(self.size)])

    def _site_node(self, op: str, nodes: list[Node]) -> Node:
        return self.graph.node(op, Level.ELEMENT, self.kinds, nodes, self.own)

    def read(self, position: int) -> Value:
        if position not in self.components:
            raise FunctorError(f"{self.name} is Out, and is read before it is assigned")
        return Value(self.graph, self.components[position])

    def write(self, entries: dict[int, Any]) -> None:
        if self.access == "In":
            raise FunctorError(f"{self.name} is In, and cannot be written: declare it InOut")
        graph = self.graph
        values = {}
        for c, entry in entries.items():
            graph.count_operation()
            check_assignable(self.name, node_of(graph, entry), self.kinds)
            values[c] = graph.convert(node_of(graph, entry), self.kinds)
        # In fixed point, what is read back depends on the largest value of the site.
        is_fixed = any(v.of_vector(self.own).storage.is_fixed for v in graph.variants)
        whole = self.components | values
        scale = [self._site_node("scale", [whole[c] for c in sorted(whole)])] if is_fixed else []
        self.written = graph.has_stores = True
        for c, value in values.items():
            stored = self.components[c] = self._site_node("stored", [value, *scale])
            # The caller may pass one vector for two parameters, and both then see the write.
            for peer in self._peers:
                if peer is not self and peer.size == self.size and c in peer.components:
                    names = self.name, peer.name
                    peer.components[c] = if_same(graph, names, stored, peer.components[c])
