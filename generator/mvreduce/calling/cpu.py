"""Compiles CPU kernels with the system's C++ compiler, and loads them."""

from __future__ import annotations

import ctypes
import os
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from .. import sources
from .cache import Entry
from .native import native

_FLAGS = "-std=c++17 -O3 -DNDEBUG -fno-math-errno -fno-trapping-math -fvisibility=hidden -fPIC"


def descriptor(fingerprint: str, name: str, render: Callable[[], Mapping[str, str]]) -> int:
    """The address of the descriptor `name`. `render` gives the files, with the source first."""
    compiler = shlex.split(os.environ.get("CXX") or "c++")
    command = [*compiler, *_FLAGS.split(), *shlex.split(os.environ.get("CXXFLAGS", ""))]
    entry = Entry("cpu", fingerprint, command, os.uname().machine)
    if entry.read() is not None:
        with suppress(OSError):  # it may be for another machine's C library
            return _load(entry.path)

    with tempfile.TemporaryDirectory(prefix="mvreduce-") as folder:
        files = dict(render())
        source = next(iter(files))
        address = f"&mvr::detail::{name}_descriptor"
        files[source] += f'extern "C" {{ MVR_API const void *mvr_descriptor = {address}; }}\n'
        for file, text in files.items():
            Path(folder, file).write_text(text, "utf-8")
        built = Path(folder, entry.path.name)
        inputs = [f"-I{sources.LIBRARY}", source, str(native.__file__)]
        _run([*command, *inputs, "-shared", "-o", built.name], folder, name)
        entry.write(built.read_bytes())
        with suppress(OSError):  # some systems run no code from their temporary folder
            return _load(built)
        return _load(entry.path if entry.read() else built)


def _run(command: list[str], folder: str, name: str) -> None:
    try:
        done = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, errors="replace", check=False
        )
    except OSError as error:
        raise RuntimeError(
            f"{name} needs a C++ compiler for the CPU, but {command[0]} did not run "
            f"({error.strerror}): install g++, or name a compiler in CXX"
        ) from error
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} could not compile {name}:\n{done.stderr}")


def _load(path: Path) -> int:
    return ctypes.c_void_p.in_dll(ctypes.CDLL(str(path)), "mvr_descriptor").value or 0
