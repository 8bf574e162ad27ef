"""How the benchmarks in Python time work on a GPU."""

import statistics
from collections.abc import Callable

import cupy


def gpu_us(work: Callable[[], object]) -> float:
    """The median of five replays of a graph that holds the work twice."""
    with cupy.cuda.Stream(non_blocking=True) as stream:
        cupy.cuda.Device().synchronize()
        work()
        stream.begin_capture()
        work()
        work()
        graph = stream.end_capture()
        graph.launch(stream)
        events = [stream.record()]
        for _ in range(5):
            graph.launch(stream)
            events.append(stream.record())
        stream.synchronize()
    return float(statistics.median(map(cupy.cuda.get_elapsed_time, events, events[1:])) * 500)
