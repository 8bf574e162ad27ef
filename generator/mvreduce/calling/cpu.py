"""Compiles CPU kernels with the system's C++ compiler, and loads them."""

from __future__ import annotations

import ctypes
import os
import shlex
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from .. import sources
from .cache import Entry, temporary_folder
from .forking import no_fork
from .native import native

_FLAGS = "-std=c++17 -O3 -DNDEBUG -fno-math-errno -fno-trapping-math -fvisibility=hidden -fPIC"
_EXPORT = """
namespace mvr::detail {{
extern "C" {{ MVR_API const void *mvr_addresses[] = {{{}}}; }}
}}
"""
_known_macros: dict[object, list[str]] = {}


def addresses(
    fingerprint: str, name: str, expressions: Sequence[str], render: Callable[[], Mapping[str, str]]
) -> dict[str, int]:
    """The values of pointers into a functor's code. `render` gives its files, the source first."""
    compiler = shlex.split(os.environ.get("CXX") or "c++")
    flags = [*_FLAGS.split(), f"-DMVR_INSTRUCTION_SET={native.instruction_set}"]
    command = [*compiler, *flags, *shlex.split(os.environ.get("CXXFLAGS", ""))]
    entry = Entry("cpu", fingerprint, command, _macros(command, name))

    with temporary_folder() as folder:
        built = folder / entry.path.name
        if contents := entry.read():
            built.write_bytes(contents)
        else:
            files = dict(render())
            source = next(iter(files))
            casts = (f"reinterpret_cast<const void *>({pointer})" for pointer in expressions)
            files[source] += _EXPORT.format(", ".join(casts))
            for file, text in files.items():
                (folder / file).write_text(text, "utf-8")
            inputs = [f"-I{sources.LIBRARY}", str(folder / source), str(native.__file__)]
            _run([*command, *inputs, "-shared", "-o", str(built)], name)
            entry.write(built.read_bytes())
        # Our own copy is loaded, since on NFS a mapped file dies when another node deletes it.
        with suppress(OSError):  # some systems run no code from their temporary folder
            return _load(built, expressions)
        return _load(entry.path if entry.read() else built, expressions)


def _macros(command: list[str], name: str) -> list[str]:
    """The compiler's predefined macros.

    They give its version and its libraries', and each instruction set that -march=native turns on.
    """
    key = (*command, os.environ.get("PATH"), os.stat(os.curdir).st_ino)
    if key not in _known_macros:
        printed = _run([*command, "-dM", "-E", "-include", "cstddef", "-xc++", os.devnull], name)
        _known_macros[key] = sorted(printed.splitlines())
    return _known_macros[key]


def _run(command: list[str], name: str) -> str:
    """It runs in the current folder, from which any relative path in the command starts."""
    pipe = subprocess.PIPE
    try:
        with no_fork:  # a child that inherited the pipes' other ends would keep them open
            process = subprocess.Popen(
                command, stdout=pipe, stderr=pipe, text=True, errors="replace"
            )
    except OSError as error:
        raise RuntimeError(
            f"{name} needs a C++ compiler for the CPU, but {command[0]} did not run "
            f"({error.strerror}): install g++, or name a compiler in CXX"
        ) from error
    with process:
        output, errors = process.communicate()
    if process.returncode != 0:
        raise RuntimeError(f"{command[0]} could not compile {name}:\n{errors}")
    return output


def _load(path: Path, expressions: Sequence[str]) -> dict[str, int]:
    exported = (ctypes.c_void_p * len(expressions)).in_dll(ctypes.CDLL(str(path)), "mvr_addresses")
    return dict(zip(expressions, exported, strict=True))
