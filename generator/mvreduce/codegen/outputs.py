"""The names of the generated files. Builds ask for them with --list-outputs."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

# For the functor file NAME.py: the template, the file that it gives, and the option that it needs.
_OF_A_FUNCTOR_FILE = (
    ("c_header.h.j2", "mvr_{}.h", None),
    ("cxx_header.hpp.j2", "mvr_{}.hpp", None),
    ("functors.hpp.j2", "mvr_{}_functors.hpp", None),
    ("cpu.cpp.j2", "mvr_{}.cpp", None),
    ("cuda.cu.j2", "mvr_{}_cuda.cu", "cuda"),
    ("fortran.f90.j2", "mvr_{}.f90", "fortran"),
    ("test.py.j2", "test_mvr_{}.py", "tests"),
    ("bench.cpp.j2", "mvr_{}_bench.cpp", "bench"),
)
OPTIONS = frozenset(option for _, _, option in _OF_A_FUNCTOR_FILE if option)


def of_functor_file(stem: str, options: Collection[str]) -> dict[str, str]:
    """The file that each template gives. `options` has those of OPTIONS that are in force."""
    return {
        # Python takes a dot in the name of a module for the end of a package's.
        template: pattern.format(stem.replace(".", "_") if option == "tests" else stem)
        for template, pattern, option in _OF_A_FUNCTOR_FILE
        if option is None or option in options
    }


def of_users_template(stem: str, template: Path) -> str:
    name = (
        template.stem if template.suffix.lower() in (".j2", ".jinja", ".jinja2") else template.name
    )
    return f"mvr_{stem}_{name}"


def of_umbrella(name: str, options: Collection[str]) -> dict[str, str]:
    """The umbrella file for each suffix."""
    suffixes = ("h", "hpp", "f90") if "fortran" in options else ("h", "hpp")
    return {suffix: f"{name}.{suffix}" for suffix in suffixes}
