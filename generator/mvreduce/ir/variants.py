"""The element types that a functor is compiled for, and the kinds of value it computes with."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

from .errors import FunctorError


class Kind(IntEnum):
    """Ordered so that mixed arithmetic has the greater kind. Every kind is 64 bits a component."""

    BOOL = 0
    INT = 1
    REAL = 2
    COMPLEX = 3

    @property
    def cxx(self) -> str:
        """The type in the arithmetic of generated code."""
        return ("bool", "std::int64_t", "double", "math::Z")[self]

    @property
    def c(self) -> str:
        """The type of a coefficient or a result in the C interface."""
        return ("int64_t", "int64_t", "double", "mvr_z")[self]

    @property
    def std(self) -> str:
        """The type of a result in the C++ interface."""
        return ("std::int64_t", "std::int64_t", "double", "std::complex<double>")[self]

    @property
    def dtype(self) -> str:
        return ("int64", "int64", "float64", "complex128")[self]


@dataclass(frozen=True)
class Variant:
    suffix: str
    kind: Kind
    c: str
    cxx: str
    dtype: str
    size: int

    @property
    def is_complex(self) -> bool:
        return self.kind is Kind.COMPLEX

    @property
    def is_single(self) -> bool:
        return self.widened is not self

    @property
    def limits(self) -> tuple[int, int]:
        """The least and the greatest element of an integer variant."""
        bits = 8 * self.size
        least = 0 if self.dtype.startswith("u") else -(2 ** (bits - 1))
        return least, least + 2**bits - 1

    @property
    def widened(self) -> Variant:
        """The variant of a vector that is marked `Double`."""
        return VARIANTS[{"s": "d", "c": "z"}.get(self.suffix, self.suffix)]


VARIANTS = {
    variant.suffix: variant
    for variant in (
        Variant("s", Kind.REAL, "float", "float", "float32", 4),
        Variant("d", Kind.REAL, "double", "double", "float64", 8),
        Variant("c", Kind.COMPLEX, "mvr_c", "math::C", "complex64", 8),
        Variant("z", Kind.COMPLEX, "mvr_z", "math::Z", "complex128", 16),
        Variant("i32", Kind.INT, "int32_t", "std::int32_t", "int32", 4),
        Variant("u32", Kind.INT, "uint32_t", "std::uint32_t", "uint32", 4),
        Variant("i64", Kind.INT, "int64_t", "std::int64_t", "int64", 8),
    )
}
FLOATING = "s d c z"


def parse_variants(text: str) -> tuple[Variant, ...]:
    """The variants named in `text`, apart by spaces or commas, in the library's order."""
    if not isinstance(text, str):
        raise FunctorError(f'variants must be a string such as "s d", not {text!r}')
    names = text.replace(",", " ").split()
    if not names or not set(names) <= VARIANTS.keys():
        raise FunctorError(
            f"variants must be some of {' '.join(VARIANTS)}, apart by spaces, not {text!r}"
        )
    return tuple(variant for suffix, variant in VARIANTS.items() if suffix in names)
