"""The kinds of value that a functor computes with."""

from enum import IntEnum


class Kind(IntEnum):
    """Ordered so that mixed arithmetic has the greater kind."""

    BOOL = 0
    INT = 1
    REAL = 2
    COMPLEX = 3

    @property
    def cxx(self) -> str:
        """The type in the arithmetic of generated code."""
        return ("bool", "std::int64_t", "double", "math::Z")[self]

    @property
    def in_float(self) -> str:
        """The same in float arithmetic."""
        return ("bool", "std::int64_t", "float", "math::C")[self]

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
