"""Times calls from Python on a GPU: beside PyTorch and CuPy, and beside the same call from C.

usage: ./run bench --python
"""

import ctypes
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import cupy
import torch

from mvreduce import ops

Array = Any
ROOT = Path(__file__).resolve().parents[1]
POOL_BYTES = 2 << 30  # through which the vectors rotate, so that no cache holds them

FROM_C = r"""
#include <mvreduce/mvreduce.h>
/* `calls` calls of dotc, or of cg_update, which are too small to keep the GPU busy. */
int loop(int calls, int updates, const double *alpha, mvr_z *v, void *result) {
  static mvr_context *c;
  int status = c ? 0 : mvr_create_cuda(&c, 0);
  for (int i = 0; i < calls; ++i) {
    status |= updates ? mvr_cg_update_z(c, 64, alpha, 1, v, 1, 64, v + 768, 1, 64, v + 1536, 1, 64,
                                        v + 2304, 1, 64, 12, result)
                      : mvr_dotc_z(c, 64, v, 1, 64, v + 768, 1, 64, 12, result);
  }
  return status;
}
"""
FIRST_CALL = """
import time
start = time.perf_counter()
from mvreduce import jit, ops
imported = time.perf_counter() - start
import cupy
p, ap, x, r = cupy.ones((4, 12, 49152), complex)
a = cupy.ones(12)
cupy.cuda.Device().synchronize()
start = time.perf_counter()
ops.{call}
cupy.cuda.Device().synchronize()
print(imported, time.perf_counter() - start)
"""


def median_us(run: Callable[[int], object], calls: int, waits: bool) -> float:
    """For each call. Without `waits` it is the host's time alone."""
    times = []
    for _ in range(10):
        torch.cuda.synchronize()
        start = time.perf_counter()
        run(calls)
        if waits:
            torch.cuda.synchronize()
        times.append((time.perf_counter() - start) * 1e6 / calls)
    return statistics.median(times[1:])


def repeated(function: Callable[..., object], arguments: list[Any]) -> Callable[[int], None]:
    turns = cycle(arguments)

    def run(calls: int) -> None:
        for _ in range(calls):
            function(*next(turns))

    return run


def in_torch(alpha: Array, p: Array, ap: Array, x: Array, r: Array) -> Array:
    """On real views, which is quicker than on complex tensors, and which torch.compile can fuse."""
    x.addcmul_(alpha, p)
    r.addcmul_(alpha, ap, value=-1)
    return torch.linalg.vector_norm(r, dim=-1) ** 2


def for_compiler(alpha: Array, p: Array, ap: Array, x: Array, r: Array) -> Array:
    x += alpha * p
    r -= alpha * ap
    return (r * r).sum(-1)


_update = cupy.ElementwiseKernel(
    "float64 alpha, T p, T ap", "T x, T r", "x += alpha * p; r -= alpha * ap", "update"
)
_norm2 = cupy.ReductionKernel("T z", "float64 y", "norm(z)", "a + b", "y = a", "0", "squares")


def in_cupy(alpha: Array, p: Array, ap: Array, x: Array, r: Array) -> Array:
    _update(alpha, p, ap, x, r)
    return _norm2(r, axis=-1)


def time_cg_update(n: int, count: int) -> None:
    shape = (max(POOL_BYTES // (64 * n * count), 2), 4, count, n)
    pool = torch.randn(shape, dtype=torch.complex128, device="cuda")
    alpha = torch.full((count,), 1e-6, dtype=torch.float64, device="cuda")
    tensors = [(alpha, *each) for each in pool]
    arrays = [tuple(map(cupy.from_dlpack, each)) for each in tensors]
    reals = [(alpha[:, None], *torch.view_as_real(each).flatten(-2)) for each in pool]
    apart = [(a, *(v.clone() for v in vectors)) for a, *vectors in reals]
    contenders = {
        "mvreduce on PyTorch": (ops.cg_update, tensors),
        "mvreduce on CuPy": (ops.cg_update, arrays),
        "PyTorch": (in_torch, reals),
        "torch.compile": (torch.compile(for_compiler, dynamic=False), apart),
        "CuPy's kernels": (in_cupy, [(a[:, None], *vectors) for a, *vectors in arrays]),
    }
    times = {}
    for name, (function, arguments) in contenders.items():
        a, _, ap, _, r = map(torch.from_dlpack, arguments[0])
        wanted = ((r - a.reshape(-1, 1) * ap).abs() ** 2).sum(-1)
        result = function(*arguments[0])
        got = torch.from_dlpack(result["rr"] if isinstance(result, dict) else result)
        if not torch.allclose(got, wanted, rtol=1e-9):
            sys.exit(f"{name} gives a wrong result")
        times[name] = median_us(repeated(function, arguments), 100, waits=True)
    best_peer = min(us for name, us in times.items() if "mvreduce" not in name)
    for name, us in times.items():
        speed_up = f", {best_peer / us:.2f} times the best peer" if "mvreduce" in name else ""
        print(f"CG update, {n}x{count}, {name}: {us:.1f} us{speed_up}")


def time_host(folder: Path) -> None:
    (folder / "loop.c").write_text(FROM_C)
    built = ROOT / "build/generated"
    flags = [f"-I{ROOT}/src", f"-I{built}", f"-L{built}", "-lmvreduce", f"-Wl,-rpath,{built}"]
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", "loop.c", *flags], cwd=folder, check=True)
    loop = ctypes.CDLL(str(folder / "a.out")).loop
    vectors = torch.zeros((4, 12, 64), dtype=torch.complex128, device="cuda")
    alpha = torch.zeros(12, dtype=torch.float64, device="cuda")
    result = torch.zeros(12, dtype=torch.complex128, device="cuda")
    pointers = [ctypes.c_void_p(each.data_ptr()) for each in (alpha, vectors, result)]

    def from_c(updates: bool, calls: int) -> None:
        if loop(calls, updates, *pointers) != 0:
            sys.exit("the call from C failed")

    for name, tensors in (("dotc", [*vectors[:2]]), ("cg_update", [alpha, *vectors])):
        c_us = median_us(partial(from_c, name == "cg_update"), 200, waits=False)
        for library, arguments in (
            ("PyTorch", tensors),
            ("CuPy", [*map(cupy.from_dlpack, tensors)]),
        ):
            us = median_us(repeated(getattr(ops, name), [arguments]), 200, waits=False)
            print(f"host time, {name} on {library}: {us:.1f} us, {us - c_us:.1f} more than from C")


def time_first_calls(folder: Path) -> None:
    setting = {"MVREDUCE_CACHE": str(folder / "cache"), "CUDA_CACHE_DISABLE": "1"}
    for call in ("dotc(x, r)", "cg_step(a, 0.0, p, ap, x, r)", "scan_sum(x)"):
        command = [sys.executable, "-c", FIRST_CALL.format(call=call)]
        runs = [subprocess.check_output(command, env=os.environ | setting) for _ in range(2)]
        (_, first), (imported, later) = (map(float, run.split()) for run in runs)
        name = call.partition("(")[0]
        print(f"first call of {name}: {first:.2f} s; in a later process {later:.3f} s", end="")
        print(f", after an import of {imported:.3f} s")


def main() -> None:
    print(
        torch.cuda.get_device_name(),
        "with PyTorch",
        torch.__version__,
        "and CuPy",
        cupy.__version__,
    )
    with tempfile.TemporaryDirectory() as folder:
        time_host(Path(folder))
        time_first_calls(Path(folder))
    for n in (49152, 786432):
        time_cg_update(n, 12)


if __name__ == "__main__":
    main()
