"""Times views, segments and small block problems from Python on a GPU, beside PyTorch.

usage: ./run bench --views
"""

import math
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from mvreduce import ops

Array = Any
ELEMENTS = 1 << 26  # of float32, so that no cache holds them
RANDOM_VIEWS = 60


def gpu_us(call: Callable[[], object]) -> float:
    """From the replays of a graph, so that the host's time does not count."""
    call()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        call()
    times = []
    for _ in range(7):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(5):
            graph.replay()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) * 200)
    return float(statistics.median(times))


def eager_us(call: Callable[[], object]) -> float:
    """For calls that follow one another."""
    times = []
    for _ in range(7):
        start = time.perf_counter()
        for _ in range(20):
            call()
        torch.cuda.synchronize()
        times.append((time.perf_counter() - start) * 5e4)
    return statistics.median(times)


def report(name: str, us: float, size: int, peer: str = "") -> None:
    print(f"{name}: {us:.1f} us, {size / us / 1e3:.0f} GB/s{peer}", flush=True)


def compare(name: str, ours: Callable[[], Array], theirs: Callable[[], Array], size: int) -> float:
    """Gives our time over PyTorch's. The job must read `size` bytes."""
    wanted = theirs()
    wanted = torch.stack(wanted) if isinstance(wanted, list | tuple) else wanted
    if not torch.allclose(ours().to(wanted.dtype), wanted, rtol=1e-3, atol=1e-2):
        sys.exit(f"{name} gives a wrong result")
    us, peer_us = gpu_us(ours), gpu_us(theirs)
    report(name, us, size, f"; PyTorch {peer_us:.1f} us")
    return us / peer_us


def compare_sum(name: str, x: Array, axis: tuple[int, ...]) -> float:
    return compare(name, partial(ops.sum, x, axis=axis), partial(x.sum, axis), x.nbytes)


def time_named_views(pool: Array) -> None:
    compare_sum("swapped axes of 262144x16x16", pool.view(-1, 16, 16).swapaxes(1, 2), (2,))
    compare_sum("the middle axis of 64x1024x1024", pool.view(64, 1024, 1024), (1,))
    interior = pool.view(64, 32, 32, 32, 32)[:, 1:-1, 1:-1, 1:-1, 1:-1]
    compare_sum("the interior of 64x32^4", interior, (1, 2, 3, 4))
    x, y = (torch.rand((5184, k, 1536), dtype=torch.complex64, device="cuda") for k in (24, 1))
    theirs = partial(torch.linalg.vecdot, x, y)
    compare("dotc of 5184x24x1536 with one", partial(ops.dotc, x, y), theirs, x.nbytes + y.nbytes)


def time_random_views(pool: Array) -> None:
    random = np.random.default_rng(0)
    ratios = []
    for _ in range(RANDOM_VIEWS):
        axes = int(random.integers(2, 6))
        shape = [int(ELEMENTS**share) for share in random.dirichlet([2] * axes)]
        shape[0] = ELEMENTS // math.prod(shape[1:])
        margins = [int(length > 16 and random.random() < 0.4) for length in shape]
        inner = tuple(slice(m, length - m) for m, length in zip(margins, shape, strict=True))
        order = random.permutation(axes).tolist()
        axis = tuple(sorted(random.permutation(axes)[: random.integers(1, axes)].tolist()))
        x = pool[: math.prod(shape)].view(shape)[inner].permute(order)
        ratios.append(compare_sum(f"{tuple(x.shape)}, strides {x.stride()}, axis {axis}", x, axis))
    mean = statistics.geometric_mean(ratios)
    print(f"random views: {mean:.2f} times PyTorch's time in the mean, {max(ratios):.2f} at worst")


def time_segments(pool: Array) -> None:
    random = np.random.default_rng(0)
    for mean in (32, 500, 100_000):
        count = ELEMENTS // mean
        for kind, shares in (
            ("even", np.ones(count)),
            ("random", random.random(count)),
            ("skewed", random.pareto(0.8, count)),
        ):
            ends = np.concatenate([[0], shares.cumsum() / shares.sum() * ELEMENTS])
            offsets = torch.from_numpy(ends.astype(np.int64).clip(0, ELEMENTS)).cuda()
            ours = partial(ops.sum, pool, offsets=offsets)
            # PyTorch calls CUB's segmented reduction for this.
            theirs = partial(torch.segment_reduce, pool, "sum", offsets=offsets, unsafe=True)
            compare(f"{kind} segments of {mean}", ours, theirs, pool.nbytes + 2 * offsets.nbytes)
    tensors = [torch.rand(n, device="cuda") for n in random.integers(1, 370_000, 300).tolist()]
    theirs = partial(torch._foreach_norm, tensors)
    size = sum(tensor.nbytes for tensor in tensors)
    compare("the norms of 300 tensors", partial(ops.nrm2, tensors), theirs, size)
    us, peer_us = eager_us(partial(ops.nrm2, tensors)), eager_us(theirs)
    report("the same with the host's time", us, size, f"; PyTorch {peer_us:.1f} us")


def time_aggregates(count: int = 5184, vectors: int = 24, n: int = 1536) -> None:
    """The small block problems of multigrid."""
    x, y = (torch.randn((count, k, n), dtype=torch.complex64, device="cuda") for k in (vectors, 1))
    gram = partial(torch.matmul, x.conj(), x.mT)
    compare("Gram matrices", partial(ops.block_products, x, x), gram, x.nbytes)
    rotation = torch.linalg.qr(torch.randn((vectors, vectors), dtype=torch.complex128))[0].cuda()
    rotations = rotation.repeat(count, 1, 1).mT
    rotate = partial(ops.block_update, 1, x, rotations, 0, x)
    report("the update in place", gpu_us(rotate), 2 * x.nbytes)
    half = x[:, : vectors // 2]
    overlaps = ops.block_products(half, y)[..., 0] / n
    step = partial(ops.gram_schmidt, half, overlaps, y[:, 0])
    report("gram_schmidt", gpu_us(step), half.nbytes + 2 * y.nbytes)


def main() -> None:
    print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__)
    pool = torch.rand(ELEMENTS, device="cuda")
    compare_sum("one contiguous vector, for the floor", pool, (0,))
    time_named_views(pool)
    time_random_views(pool)
    time_segments(pool)
    time_aggregates()


if __name__ == "__main__":
    main()
