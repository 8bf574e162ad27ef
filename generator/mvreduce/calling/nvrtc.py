"""Compiles GPU kernels with NVRTC, one at a time, when a call first needs each."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

from .. import sources
from .cache import Entry
from .native import native

# Names are then spelled as within mvr::cuda. The mangled name of `numbers` holds its arguments.
_ENDING = """
namespace mvr::cuda {
template <long... Values>
__global__ void numbers() {}
}
using namespace mvr;
using namespace mvr::cuda;
"""


@dataclass(frozen=True)
class Source:
    """`render` gives its files, with the main one first. It is called only if they are needed."""

    fingerprint: str
    render: Callable[[], Mapping[str, str]]

    def compile(self, name: str, device: int, afresh: bool = False) -> tuple[str, bytes]:
        """The symbol of a kernel, and the code that has it."""
        architecture, driver = native.describe_gpu(device)
        entry = Entry("gpu", self.fingerprint, name, architecture, driver)
        contents = None if afresh else entry.read()
        if contents is None:
            contents = b"\0".join(compile_kernel(self.render(), name, architecture))
            entry.write(contents)
        symbol, _, image = contents.partition(b"\0")
        return symbol.decode(), image

    def evaluate(self, expressions: Sequence[str], device: int) -> dict[str, int]:
        """The values of constant expressions, none of which is negative."""
        symbol, _ = self.compile(f"numbers<{', '.join(expressions)}>", device)
        return dict(zip(expressions, map(int, re.findall(r"Ll(\d+)E", symbol)), strict=True))


@dataclass(frozen=True)
class Kernel:
    source: Source
    name: str

    def compiled(self, device: int, afresh: bool) -> tuple[str, bytes]:
        return self.source.compile(self.name, device, afresh)


def library_kernel(name: str) -> Kernel:
    return Kernel(Source("library", library_files), name)


def library_files() -> dict[str, str]:
    headers = sorted(sources.LIBRARY.glob("backends/cuda/**/*.cuh"))
    includes = (f"#include <{header.relative_to(sources.LIBRARY)}>\n" for header in headers)
    return {"library.cu": "".join(includes)}


@cache
def _toolkit() -> tuple[Any, list[str]]:
    """NVRTC, and the folders of CUDA's headers."""
    try:
        nvrtc, pathfinder = import_module("cuda.bindings.nvrtc"), import_module("cuda.pathfinder")
        nvrtc.nvrtcVersion()
    except (ImportError, RuntimeError) as error:
        raise RuntimeError(
            "GPU kernels are compiled with NVRTC, which is missing: install mvreduce[cu12] or "
            f"mvreduce[cu13], whichever your driver supports ({error})"
        ) from error
    folders = map(pathfinder.find_nvidia_header_directory, ("cccl", "cudart"))
    return nvrtc, [folder for folder in folders if folder]


def compile_kernel(files: Mapping[str, str], name: str, architecture: int) -> tuple[bytes, bytes]:
    nvrtc, folders = _toolkit()

    def check(status: Any, *values: Any) -> Any:
        if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
            raise RuntimeError(f"NVRTC failed on {name}: {status.name}")
        return values[0] if values else None

    def fetched(size_of: Any, get: Any) -> bytes:
        buffer = bytearray(check(*size_of(program)))
        check(*get(program, buffer))
        return bytes(buffer)

    main, *headers = files
    texts, names = [files[h].encode() for h in headers], [h.encode() for h in headers]
    source = (files[main] + _ENDING).encode()
    program = check(*nvrtc.nvrtcCreateProgram(source, main.encode(), len(headers), texts, names))
    try:
        check(*nvrtc.nvrtcAddNameExpression(program, name.encode()))
        options = ["-std=c++17", f"-arch=sm_{architecture}", "--device-int128", "-default-device"]
        options += [f"-I{folder}" for folder in (sources.LIBRARY, *folders)]
        (status,) = nvrtc.nvrtcCompileProgram(program, len(options), [o.encode() for o in options])
        if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
            log = fetched(nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog)
            raise RuntimeError(
                f"NVRTC could not compile {name}:\n{log[:-1].decode(errors='replace')}"
            )
        symbol = check(*nvrtc.nvrtcGetLoweredName(program, name.encode()))
        return bytes(symbol), fetched(nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN)
    finally:
        nvrtc.nvrtcDestroyProgram(program)
