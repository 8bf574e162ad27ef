"""Runs a function that is written for one site on whole NumPy arrays.

Every site is run with the reductions' values as far as they are known, and gives a term to each.
That is repeated until the values stand still, which takes a round for each pass and one more.
"""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Any

from ...ir.errors import FunctorError

Shape = tuple[int, ...]
Reduction = Callable[[Any], Any]  # of an array whose first axis is the sites


class Round:
    def __init__(self, values: list[Any]) -> None:
        self.site = 0
        self.terms: list[list[Any]] = []
        self.reductions: list[Reduction] = []
        self._values = values
        self._next = 0

    def start(self, site: int) -> None:
        self.site, self._next = site, 0

    def reduce(self, reduction: Reduction, term: Any) -> Any:
        """Takes this site's term, and gives the reduction's value from the round before."""
        k, self._next = self._next, self._next + 1
        if k == len(self.terms):
            self.terms.append([])
            self.reductions.append(reduction)
        self.terms[k].append(copy.copy(term))
        return copy.copy(self._values[k]) if k < len(self._values) else term


running: ContextVar[Round | None] = ContextVar("the round that is running", default=None)


class OnVectors:
    """A vector is an array with a first axis of sites, or the same flattened."""

    def __init__(self, function: Callable[..., Any], shapes: Mapping[str, Shape]) -> None:
        self._function = function
        self._shapes = shapes

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if running.get() or any(
            hasattr(argument, "graph") for argument in (*args, *kwargs.values())
        ):
            return self._function(*args, **kwargs)  # as a step of another functor
        return self.run(inspect.signature(self._function).bind(*args, **kwargs).arguments)

    def run(
        self, arguments: Mapping[str, Any], copied: Callable[[str, Any], Any] | None = None
    ) -> Any:
        """`copied` makes the function's own copy of a site of the vector that has this name."""
        import numpy as np  # noqa: PLC0415 (generating code does not need it)

        vectors = {
            name: arguments[name].reshape(-1, *shape) for name, shape in self._shapes.items()
        }
        lengths = {len(vector) for vector in vectors.values()}
        if len(lengths) > 1:
            raise FunctorError(f"the vectors have different numbers of sites: {sorted(lengths)}")

        def at(state: Round, site: int | None) -> tuple[dict[str, Any], Any]:
            """Without a site, the function runs on zeros, for the sake of its results."""
            copies: dict[int, Any] = {}
            own = {}
            for name, vector in vectors.items():
                values = (
                    np.zeros(vector.shape[1:], vector.dtype) if site is None else vector[site, ...]
                )
                first = copied(name, values) if copied else values.copy()
                first = copies.setdefault(id(arguments[name]), first)  # one array may come twice
                own[name] = first if first.shape == values.shape else first.reshape(values.shape)
            state.start(site or 0)
            token = running.set(state)
            try:
                with np.errstate(all="ignore"):
                    return own, self._function(*({**arguments, **own}).values())
            finally:
                running.reset(token)

        values: list[Any] = []
        sites = range(lengths.pop())
        while True:
            state = Round(values)
            written = [at(state, site)[0] for site in sites]
            at(state, None)
            reduced = [
                f(np.array(terms)[:-1])
                for f, terms in zip(state.reductions, state.terms, strict=True)
            ]
            if [np.asarray(x).tobytes() for x in reduced] == [
                np.asarray(x).tobytes() for x in values
            ]:
                break
            values = reduced
        for name, vector in vectors.items():
            after = np.array([own[name] for own in written], vector.dtype).reshape(vector.shape)
            if after.tobytes() != vector.tobytes():
                arguments[name][...] = after.reshape(arguments[name].shape)
        return at(Round(values), None)[1]
