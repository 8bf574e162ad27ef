"""Times CG's algebra inside jax.jit and torch.compile on a GPU, beside their own code.

usage: ./run bench --compiled
"""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import torch

from mvreduce import ops

Array = Any
State = tuple[Array, Array, Array, Array]  # rr, p, x and r
Step = Callable[[Array, State], State]
JAX_STEPS, TORCH_STEPS = 200, 10


def start_of(n: int, count: int, dtype: str) -> list[Array]:
    """Ap, and then the state. A long p keeps the steps short, so that the loop never converges."""
    r = np.random.default_rng(0).normal(size=(count, 2 * n)).view(complex)
    r = (r if "complex" in dtype else r.real).astype(dtype)
    return [r, (abs(r) ** 2).sum(-1, float), 1e5 * r, 0 * r, r.copy()]


def with_mvreduce(ap: Array, state: State) -> State:
    rr, p, x, r = state
    new = ops.cg_step.functional(rr, 0.0, p, ap, x, r)
    return new["rr"], new["p"], new["x"], new["r"]


def in_place(ap: Array, state: State) -> State:
    rr, p, x, r = state
    ops.cg_step(rr, 0.0, p, ap, x, r, out=rr)
    return state


def plainly(ap: Array, state: State) -> State:
    """For JAX's arrays, and for real views of PyTorch's tensors, which Inductor can fuse."""
    rr, p, x, r = state
    alpha = (rr / (p.conj() * ap).real.sum(-1))[:, None]
    x, r = x + alpha * p, r - alpha * ap
    new_rr = (r.conj() * r).real.sum(-1)
    return new_rr, r + (new_rr / rr)[:, None] * p, x, r


def median_us(run: Callable[[], object], steps: int) -> float:
    """`run` waits for its result."""
    times = []
    for _ in range(8):
        start = time.perf_counter()
        run()
        times.append((time.perf_counter() - start) * 1e6 / steps)
    return statistics.median(times[1:])


def in_jax(step: Step, start: list[Array]) -> tuple[float, Array]:
    """The time of a step, and rr after the loop."""
    ap, rr, *vectors = map(jnp.asarray, start)
    state = (rr.astype("float32") if step is plainly else rr, *vectors)
    loop = jax.jit(
        lambda ap, state: jax.lax.fori_loop(0, JAX_STEPS, lambda _, s: step(ap, s), state)
    )
    return median_us(lambda: jax.block_until_ready(loop(ap, state)), JAX_STEPS), loop(ap, state)[0]


def in_torch(step: Step, start: list[Array], as_reals: bool = False) -> tuple[float, Array]:
    """The loop is compiled whole, and replayed from a CUDA graph."""
    ap, rr, *vectors = (torch.from_numpy(each).cuda() for each in start)
    if ap.is_complex() and (as_reals or step is plainly):
        ap, *vectors = (torch.view_as_real(each).flatten(-2).clone() for each in (ap, *vectors))
    rr = rr.to(ap.dtype) if step is plainly else rr

    def loop(ap: Array, *given: Array) -> State:
        state: Any = given
        for _ in range(TORCH_STEPS):
            state = step(ap, state)
        return state  # type: ignore[no-any-return]

    torch.compiler.reset()
    compiled = partial(torch.compile(loop, fullgraph=True, dynamic=False), ap, rr, *vectors)
    after = compiled()[0].cpu()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        compiled()

    def replay() -> None:
        for _ in range(10):
            graph.replay()
        torch.cuda.synchronize()

    return median_us(replay, 10 * TORCH_STEPS), after


def compare(name: str, timed: Any, ours: Step, n: int, count: int, dtype: str) -> None:
    (us, rr), (peer_us, wanted) = (timed(s, start_of(n, count, dtype)) for s in (ours, plainly))
    if not np.allclose(rr, wanted, rtol=1e-3):
        sys.exit(f"the loops in {name} disagree")
    print(f"{name}, {dtype}, {n}x{count}: {us:.1f} us, and {peer_us:.1f} us of its own", flush=True)


def time_eager_jax() -> None:
    x = jnp.ones((12, 49152), "complex64")
    jitted = jax.jit(lambda x, y: jnp.vecdot(x, y).real)
    eager, peer = (
        median_us(lambda f=f: jax.block_until_ready([f(x, x) for _ in range(100)]), 100)  # type: ignore[misc]
        for f in (ops.redot, jitted)
    )
    print(f"an eager redot on JAX's arrays: {eager:.1f} us, and {peer:.1f} us jitted")


def main() -> None:
    print(
        torch.cuda.get_device_name(), "with JAX", jax.__version__, "and PyTorch", torch.__version__
    )
    jax.config.update("jax_enable_x64", True)
    time_eager_jax()
    for n in (49152, 786432):
        compare("jax.jit", in_jax, with_mvreduce, n, 12, "complex64")
        compare("torch.compile", in_torch, in_place, n, 12, "complex64")
        on_reals = partial(in_torch, as_reals=True)
        compare("torch.compile on real views", on_reals, in_place, n, 12, "complex64")
    for n, count in ((54, 200_000), (1000, 10_000)):
        compare("torch.compile", in_torch, in_place, n, count, "float64")


if __name__ == "__main__":
    main()
