"""A call without its arrays. JAX and PyTorch know it by that, and pass the arrays in a list."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol
from weakref import WeakValueDictionary

Array = Any
Shape = tuple[int, ...]


class Operation(Protocol):
    """What tracing needs of the class of this name in calling/operation.py."""

    __name__: str
    direct: Callable[..., Any]
    roles: dict[str, str]
    results: tuple[str, ...]
    written: tuple[str, ...]
    has_named_results: bool
    has_wide_results: bool
    gives_matrix: bool
    jitted: dict[object, Callable[[Sequence[Any]], Sequence[Any]]]

    @property
    def meaning(self) -> str: ...
    def fits_32_bits(self, result: str, has_int32_vectors: bool) -> bool: ...

    def cores(self, dtypes: Sequence[str], variant: object) -> Sequence[int] | None: ...
    def bind(
        self, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> tuple[dict[str, Any], dict[str, Any]]: ...


# torch.compile lets only plain data into its graph, so there an operation goes by its number.
by_number: WeakValueDictionary[int, Operation] = WeakValueDictionary()


@dataclass(frozen=True)
class Slot:
    """The place of an array."""

    number: int


def mapped(value: Any, function: Callable[[Any], Any]) -> Any:
    """Applies the function to all that an argument's lists, tuples and dicts hold."""
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(mapped(v, function) for v in value)
    if isinstance(value, dict):
        return {key: mapped(each, function) for key, each in value.items()}
    return function(value)


def items_of(value: Any) -> list[Any]:
    found: list[Any] = []
    mapped(value, found.append)
    return found


def slots_of(value: Any) -> list[int]:
    return [item.number for item in items_of(value) if isinstance(item, Slot)]


@dataclass(frozen=True)
class Call:
    operation: Operation
    values: dict[str, Any] = field(compare=False)
    options: dict[str, Any] = field(compare=False)
    text: str = field(init=False)  # which, unlike the values, tells 1 from 1.0 and 0.0 from -0.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", repr([self.values, self.options]))

    @classmethod
    def of(
        cls,
        operation: Operation,
        values: dict[str, Any],
        options: dict[str, Any],
        is_array: Callable[[Any], bool],
        joins_equals: bool = False,
    ) -> tuple[Call, list[Array]]:
        """With `joins_equals`, an array that is passed twice has one slot."""
        if options.get("ranks") is not None:
            raise TypeError(f"{operation.__name__}: ranks is not for a call that is being traced")
        arrays: list[Array] = []
        slots: dict[int, Slot] = {}

        def slot_for(value: Any) -> Any:
            if not is_array(value):
                return value
            if not joins_equals or id(value) not in slots:
                slots[id(value)] = Slot(len(arrays))
                arrays.append(value)
            return slots[id(value)]

        return cls(operation, mapped(values, slot_for), mapped(options, slot_for)), arrays

    @cached_property
    def key(self) -> str:
        """It is the same in every process, so compiled code that holds it may be cached."""
        return hashlib.sha256(f"{self.operation.meaning} {self.text}".encode()).hexdigest()

    @cached_property
    def written_vectors(self) -> list[int]:
        return slots_of([self.values[name] for name in self.operation.written])

    @cached_property
    def written(self) -> list[int]:
        return list(dict.fromkeys([*self.written_vectors, *slots_of(self.options.get("out"))]))

    def with_options(self, **options: Any) -> Call:
        return Call(self.operation, self.values, self.options | options)

    def run(self, arrays: Sequence[Array]) -> list[Array]:
        """Makes the call directly, and gives its results in order."""
        values, options = mapped(
            [self.values, self.options], lambda v: arrays[v.number] if isinstance(v, Slot) else v
        )
        return items_of(self.operation.direct(*values.values(), **options))[
            : len(self.operation.results)
        ]
