"""Streams, graphs and threads."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from mvreduce import In, Sum, functor, jit, ops


@contextmanager
def new_stream(gpu):
    """Gives whether the stream has ended."""
    if gpu.name == "cupy":
        with gpu.module.cuda.Stream(non_blocking=True) as stream:
            yield lambda: stream.done
    else:
        with gpu.module.cuda.stream(stream := gpu.module.cuda.Stream()):
            yield stream.query
    stream.synchronize()


def captured(gpu, work):
    """What replays `work`, which is captured on a stream that has seen no call."""
    if gpu.name == "cupy":
        with gpu.module.cuda.Stream(non_blocking=True) as stream:
            stream.begin_capture()
            result = work()
            return result, stream.end_capture().launch
    with gpu.module.cuda.graph(graph := gpu.module.cuda.CUDAGraph()):
        result = work()
    return result, graph.replay


def hold_up(gpu):
    """Keeps the current stream busy for about a second."""
    if gpu.name == "cupy":
        code = (
            'extern "C" __global__ void spin() { for (auto t = clock64(); clock64() - t < 2e9;); }'
        )
        gpu.module.RawKernel(code, "spin")((1,), (1,), ())
    else:
        gpu.module.cuda._sleep(2 * 10**9)


def test_a_call_follows_the_current_stream_and_does_not_wait(gpu):
    with new_stream(gpu) as has_ended:
        x = gpu(np.ones((3, 1000)))
        for is_held in (False, True):  # the first round compiles
            if is_held:
                hold_up(gpu)
            x *= 2
            total = ops.sum(x)
        assert not has_ended()
    assert gpu.back(total).tolist() == [4000] * 3


def test_arrays_of_two_libraries_on_two_streams(project):
    project.need("cuda")
    cupy, torch = pytest.importorskip("cupy"), pytest.importorskip("torch")
    x, y = torch.ones(1000, dtype=torch.float64, device="cuda"), cupy.zeros(1000)
    ops.axpy(0, x, y)
    with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True):
        torch.cuda._sleep(10**9)
        x += 2
        assert ops.dotc(y + 1, x).item() == 3000
        torch.cuda._sleep(10**9)
        ops.axpy(1, x, y)
        assert y.sum() == 3000


def test_calls_are_captured_and_may_compile_meanwhile(gpu):
    scale = 2 + len(gpu.name)  # so that this process has not loaded it

    @functor(variants="d")
    def scaled_sum(x: In):
        return Sum(scale * x)

    x, y = gpu(np.ones((2, 500))), gpu(np.zeros((2, 500)))

    def work():
        ops.axpy([1, 2], x, y)
        return jit(scaled_sum)(y)

    total, replay = captured(gpu, work)
    for _ in range(3):
        replay()
    assert gpu.back(total).tolist() == [1500 * scale, 3000 * scale]


def test_a_call_releases_the_gil():
    x, seen, has_ended = np.ones((1, 1 << 22)), threading.Event(), False
    ops.sum(x)
    may_look = threading.Event()
    other = threading.Thread(target=lambda: may_look.wait() and (has_ended or seen.set()))
    interval = sys.getswitchinterval()
    other.start()
    sys.setswitchinterval(1000)  # so that the other thread runs only if this one lets it
    try:
        may_look.set()
        for _ in range(2000):
            if not seen.is_set():
                ops.sum(x)
        has_ended = True
    finally:
        sys.setswitchinterval(interval)
    other.join()
    assert seen.is_set()


def memory_in_use(xp):
    on_host = int(Path("/proc/self/statm").read_text().split()[1]) * 4096
    if xp.name == "cupy":
        return on_host, xp.module.get_default_memory_pool().total_bytes()
    return on_host, xp.module.cuda.memory_reserved() if xp.on_gpu else 0


def test_100000_calls_from_four_threads_leave_memory_flat(xp):
    def work(thread, calls):
        x, y, a = xp(np.full((3, 64), thread + 1.0)), xp(np.zeros((3, 64))), xp(np.ones(3))
        references = sys.getrefcount(x)
        for _ in range(calls // 2):
            ops.axpy(a, x, y)
            dots = ops.dotc(x, [y[0], y[1], y[2]])
        assert sys.getrefcount(x) == references
        assert xp.back(dots).tolist() == [64 * (thread + 1) ** 2 * calls // 2] * 3

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4), [2000] * 4))
        before = memory_in_use(xp)
        list(pool.map(work, range(4), [25000] * 4))
        after = memory_in_use(xp)
    assert after[0] - before[0] < 4 << 20
    assert after[1] - before[1] < 4 << 20
