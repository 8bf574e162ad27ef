"""Writes contractions as loops over tables, which cost the compiler no time, and which the threads
of a GPU can share. numeric/loops.hpp has the tables' format."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..ir.graph import Node
from .tuning import TUNING

# The factors on one side of a sum's terms: 8 times the place of each, plus its turn.
Side = tuple[int, ...]
Tile = tuple[Sequence[Side], Sequence[Side]]  # each left side goes with each right one
_TILE_SHAPES = [(a, b) for a in (1, 2, 4) for b in (1, 2, 4) if a * b <= 8]


@dataclass(frozen=True)
class Form:
    """The types of a contraction, and the lambda that adds the product of two factors to a sum."""

    left: str
    right: str
    total: str
    step: str


@dataclass(frozen=True)
class Held:
    """The array in which a body keeps its contractions' factors and sums, for one site."""

    type: str
    places: int
    staged: Mapping[str, int]  # the first place of each parameter whose whole site is copied there
    shared: Sequence[str]  # the statements that all the threads of a team run
    term_parts: Sequence[int]  # for each real term of the sums of arrays: 2 * place + part

    @property
    def bytes(self) -> int:
        part = 4 if self.type in ("float", "math::C") else 8
        return self.places * part * (2 if self.type.startswith("math::") else 1)


def in_rounds(nodes: Sequence[Node]) -> list[Node]:
    """The same nodes, with all the contractions that do not depend on each other side by side."""
    depth: dict[Node, int] = {}
    for node in nodes:
        before = (depth[arg] + (arg.op == "contraction") for arg in node.args if arg in depth)
        depth[node] = max(before, default=0)
    return sorted(nodes, key=lambda node: (depth[node], node.op == "contraction"))


class Loops:
    """`sites` has the size of each parameter that can be copied whole."""

    def __init__(
        self, statements: list[str], factors: Iterable[Node], sites: Mapping[str, int]
    ) -> None:
        self._statements = statements
        self._shared: list[str] = []
        self._waiting: dict[tuple[Form, int], list[Node]] = {}
        self._places: dict[Node, int] = {}
        self._size = 0
        self._staged: dict[str, int] = {}
        for name, used in Counter(n.args[0].detail for n in factors if n.op == "component").items():
            if 2 * used >= sites.get(name, math.inf):
                self._staged[name] = self._take(sites[name])
                statements.append(f"_team.stage({name}, {self._staged[name]});")

    def place_of(self, node: Node) -> int | None:
        if node.op == "component" and node.args[0].detail in self._staged:
            return self._staged[node.args[0].detail] + int(node.detail)
        return self._places.get(node)

    def hold(self, node: Node, text: str) -> None:
        if self.place_of(node) is None:
            self._places[node] = self._take(1)
            self._statements.append(f"_team.put({self._places[node]}, {text});")

    def add(self, node: Node, form: Form) -> None:
        """Its factors are held already."""
        self._waiting.setdefault((form, len(node.args)), []).append(node)

    def write(self) -> list[Node]:
        """Writes the loops for the contractions that have been added, and gives those."""
        groups, self._waiting = self._waiting, {}
        loops = [line for (form, _), nodes in groups.items() for line in self._loop(form, nodes)]
        if loops:
            self._shared += ["_team.meet();", *loops, "_team.meet();"]
            self._statements += self._shared[-len(loops) - 2 :]
        return [node for nodes in groups.values() for node in nodes]

    def finish(self, type_name: str, terms: Sequence[tuple[Node, int]]) -> Held:
        """`terms` has the node and the part for each real term of the sums of arrays."""
        parts = [2 * self._held_at(node) + part for node, part in terms]
        self._statements.insert(0, f"auto _team = math::team_of<{type_name}, {self._size}>(_at);")
        if parts:
            self._statements.append("_team.put_terms(term_parts(), reals, _at);")
        return Held(type_name, self._size, self._staged, self._shared, parts)

    def _held_at(self, node: Node) -> int:
        place = self.place_of(node)
        assert place is not None
        return place

    def _take(self, places: int) -> int:
        self._size += places
        return self._size - places

    def _loop(self, form: Form, nodes: Sequence[Node]) -> list[str]:
        def sides_of(node: Node) -> tuple[Side, Side]:
            codes = [8 * self._held_at(x) + t for x, t in zip(node.args, node.detail, strict=True)]
            return tuple(codes[::2]), tuple(codes[1::2])

        sums = {node: sides_of(node) for node in nodes}
        tiles = _tiled(list(dict.fromkeys(sums.values())))
        every = [pair for tile in tiles for pair in itertools.product(*tile)]
        first = self._take(len(every))
        places = {pair: first + k for k, pair in enumerate(every)}
        self._places |= {node: places[pair] for node, pair in sums.items()}

        (down, across), terms = map(len, tiles[0]), len(nodes[0].args) // 2
        padding = [0] * (2 ** math.ceil(math.log2(down + across)) - down - across)
        rows = ([s[k] for s in (*a, *b)] + padding for a, b in tiles for k in range(terms))
        left = _factors(form.left, down, [a for a, _ in every])
        right = _factors(form.right, across, [b for _, b in every])
        name = f"_table{first}"
        table = _listed([*itertools.chain(*rows)])
        loop = f"math::Loop<{form.total}, {left}, {right}, /*Terms=*/{terms}>"
        where = f"{name}, /*tiles=*/{len(tiles)}, /*first=*/{first}"
        return [
            f"alignas(16) static constexpr std::uint16_t {name}[] = {{{table}}};",
            f"_team.contract({loop}{{{where}}}, {form.step});",
        ]


def _factors(type_name: str, count: int, sides: Sequence[Side]) -> str:
    """A math::Factors."""
    turns = {code % 8 for side in sides for code in side}
    always = sum(bit for bit in (1, 2, 4) if all(turn & bit for turn in turns))
    sometimes = sum(bit for bit in (1, 2, 4) if any(turn & bit for turn in turns)) - always
    return f"math::Factors<{type_name}, {count}, {always}, {sometimes}>"


def _tiled(sums: Sequence[tuple[Side, Side]]) -> list[Tile]:
    """Sums that share their factors go in one tile, so that those are loaded once."""
    grids, wanted = _grids(sums), set(sums)

    def parts(sides: Sequence[Side], size: int) -> list[list[Side]]:
        padded = [*sides, *[sides[-1]] * (-len(sides) % size)]
        return [padded[k : k + size] for k in range(0, len(padded), size)]

    choices = []
    for down, across in _TILE_SHAPES:
        tiles: list[Tile] = [
            tile
            for left, right in grids
            for tile in itertools.product(parts(left, down), parts(right, across))
            if not wanted.isdisjoint(itertools.product(*tile))
        ]
        if len(tiles) * down * across <= 1.5 * len(sums):
            choices.append((_cycles(len(tiles), down, across), tiles))
    return min(choices, key=lambda choice: choice[0])[1]


def _grids(sums: Sequence[tuple[Side, Side]]) -> list[Tile]:
    """The sets of left and of right sides that are joined to each other by sums."""
    partners: dict[Side, dict[Side, None]] = {}
    for left, right in sums:
        partners.setdefault(left, {})[right] = None
    grids: list[tuple[list[Side], dict[Side, None]]] = []
    for left, rights in partners.items():
        grid = next((each for each in grids if not each[1].keys().isdisjoint(rights)), None)
        if grid is None:
            grids.append(grid := ([], {}))
        grid[0].append(left)
        grid[1].update(rights)
    return [(lefts, list(rights)) for lefts, rights in grids]


def _cycles(tiles: int, down: int, across: int) -> float:
    """A GPU's time for one term of each sum: its loads, and a part of the slowest thread's."""
    loads, products = down + across, down * across
    in_shared_memory = math.ceil(tiles / 4) * 4 * loads  # a warp has four tiles of eight sites
    rounds = math.ceil(tiles / TUNING["helpers_of_site"])
    return in_shared_memory + rounds * (3 * loads + 4 * products)


def _listed(numbers: Sequence[int]) -> str:
    rows = (", ".join(map(str, numbers[i : i + 16])) for i in range(0, len(numbers), 16))
    return "".join(f"\n        {row}," for row in rows)
