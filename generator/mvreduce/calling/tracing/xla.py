"""Calls on JAX's arrays, which go through XLA's foreign function interface."""

from __future__ import annotations

import ctypes
import hashlib
import numbers
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, NoReturn

import jax
import jax.numpy as jnp
import numpy as np

from .. import cpu
from ..native import native
from . import batching
from .calls import Array, Call, Operation, Shape, items_of, mapped, slots_of
from .stand_ins import Trace

_HOST = -1
_TARGET = "mvreduce"
_WIDE = {"f": "float64", "c": "complex128", "i": "int64"}


def call(
    operation: Operation, is_functional: bool, args: Sequence[Any], kwargs: dict[str, Any]
) -> Sequence[Array] | None:
    """The results and the written arrays, or None if the call is to be direct."""
    values, options = operation.bind(args, kwargs)
    is_traced = any(isinstance(item, jax.core.Tracer) for item in items_of([values, options]))
    if not is_traced and not _suits_xla(operation, is_functional, values, options):
        return None
    if not is_functional and (operation.written or options.get("out") is not None):
        name = next(iter(operation.written), "out")
        raise ValueError(
            f"{operation.__name__}: {name} would be written, but is read-only, as all of JAX's "
            f"arrays are: call {operation.__name__}.functional"
        )
    if operation.gives_matrix:
        options.pop("out", None)
    if "n" in operation.roles.values():
        values = _with_factors_in_arrays(**values)
    if is_traced:
        own, arrays = Call.of(operation, values, options, _is_array)
        return _traced(own, [jnp.asarray(array) for array in arrays])

    # Numbers become arguments too, so that other values need not be compiled again.
    for name, role in operation.roles.items():
        if role == "c" and all(isinstance(item, numbers.Number) for item in items_of(values[name])):
            values[name] = np.asarray(values[name])
    own, arrays = Call.of(operation, values, options, _is_array)
    eagerly, types = partial(_eagerly, _jitted(own), operation), [*map(type, args)]
    if not kwargs and len(arrays) == len(args) and not {list, tuple} & set(types):
        operation.jitted[(is_functional, *types)] = eagerly
    return eagerly(arrays)


def _is_array(value: object) -> bool:
    return isinstance(value, jax.Array | np.ndarray)


def _suits_xla(
    operation: Operation,
    is_functional: bool,
    values: dict[str, Any],
    options: dict[str, Any],
) -> bool:
    """A call with other libraries' vectors too is direct, unless it is to write one of JAX's."""
    written = items_of([options.get("out"), *(values[name] for name in operation.written)])
    if is_functional and any(isinstance(array, jax.Array) for array in written):
        return True
    vectors = [values[name] for name, role in operation.roles.items() if role in "iw"]
    others = (item for item in items_of([values, options]) if hasattr(item, "__dlpack__"))
    return (
        options.get("ranks") is None
        and all(isinstance(v, jax.Array | None) for v in items_of([vectors, options.get("out")]))
        and all(map(_is_array, others))
    )


def _with_factors_in_arrays(alpha: Any, x: Any, a: Any, beta: Any, y: Any) -> dict[str, Any]:
    """A block update takes alpha and beta by value, so arrays are applied to a and y first."""
    if _is_array(alpha):
        alpha, a = 1, alpha * jnp.asarray(a)
    if _is_array(beta):
        y = mapped(y, lambda part: jnp.where(beta == 0, 0, beta * part).astype(part.dtype))
        return {"alpha": alpha, "x": x, "a": a, "beta": 1, "y": y}
    return {"alpha": alpha, "x": x, "a": a, "beta": beta, "y": y}


@lru_cache(1024)
def _jitted(own: Call) -> Callable[..., Sequence[Array]]:
    def mvreduce_call(*arrays: Array) -> Sequence[Array]:
        return _traced(own, arrays)

    return jax.jit(mvreduce_call)  # type: ignore[no-any-return]


def _eagerly(
    compiled: Callable[..., Sequence[Array]], operation: Operation, arrays: Sequence[Any]
) -> Sequence[Array]:
    if jax.config.jax_enable_x64:
        return compiled(*arrays)
    with jax.enable_x64(True):
        outputs = list(compiled(*arrays))
    if isinstance(outputs[0], jax.core.Tracer):  # the arrays are constants of an enclosing trace
        return _narrowed(operation, arrays, outputs)
    # JAX's next operation would cut a result to 32 bits, so that is given as NumPy's.
    for i, result in enumerate(outputs[: len(operation.results)]):
        if jax.dtypes.canonicalize_dtype(result.dtype) != result.dtype:
            outputs[i] = np.array(result)
    return outputs


def _narrowed(operation: Operation, arrays: Sequence[Any], outputs: Sequence[Array]) -> list[Array]:
    """As JAX has them without 64 bits. A floating result is rounded, but an integer would wrap."""
    are_short = all(0 < np.size(array) < 2**31 for array in arrays)
    are_int32 = all(a.dtype == "int32" for a in map(jax.typeof, arrays) if a.dtype.kind in "iu")
    for name, result in zip(operation.results, outputs, strict=False):
        if result.dtype == "int64" and not (are_short and operation.fits_32_bits(name, are_int32)):
            raise TypeError(
                f"{operation.__name__}: {name} is an integer that may need 64 bits, which a traced "
                "call has only with jax_enable_x64"
            )
    return [output.astype(jax.dtypes.canonicalize_dtype(output.dtype)) for output in outputs]


def _traced(own: Call, arrays: Sequence[Array]) -> Sequence[Array]:
    has_x64 = jax.config.jax_enable_x64

    @jax.custom_batching.custom_vmap
    def run(*arrays: Array) -> list[Array]:
        if has_x64:
            return _custom_call(own, arrays)
        # Results have 64 bits within the call, and 32 outside it.
        outs = slots_of(own.options.get("out")) if own.operation.has_wide_results else []
        with jax.enable_x64(True):
            wide = [a.astype(_WIDE[a.dtype.kind]) if i in outs else a for i, a in enumerate(arrays)]
            outputs = _custom_call(own, wide)
        with jax.enable_x64(False):
            return _narrowed(own.operation, arrays, outputs)

    @run.def_vmap
    def run_mapped(size: int, are_mapped: list[bool], *arrays: Array) -> tuple[Any, list[bool]]:
        def repeated(array: Array) -> Array:
            return jnp.broadcast_to(array, (size, *array.shape))

        def at(index: Array) -> Sequence[Array]:
            pairs = zip(arrays, are_mapped, strict=True)
            return _traced(
                own, [array[index] if is_mapped else array for array, is_mapped in pairs]
            )

        with jax.enable_x64(has_x64):
            outputs = batching.in_one_call(own, arrays, are_mapped, repeated, _traced)
            outputs = outputs or jax.lax.map(at, jnp.arange(size))
        return outputs, [True] * len(outputs)

    def refuse(*_: object) -> NoReturn:
        raise TypeError(
            f"{own.operation.__name__}: mvreduce computes no gradients: stop them with "
            "jax.lax.stop_gradient, or give the call a rule with jax.custom_vjp"
        )

    without_gradient = jax.custom_jvp(run)
    without_gradient.defjvp(refuse)
    return without_gradient(*arrays)  # type: ignore[no-any-return]


class _Jax:
    @staticmethod
    def filled(value: Any, shape: Shape, dtype: str) -> Array:
        return jnp.broadcast_to(jnp.asarray(value, dtype), shape)

    stacked = staticmethod(jnp.stack)


def _custom_call(own: Call, arrays: Sequence[Array]) -> list[Array]:
    """XLA passes the handler its operands and then its outputs. A written array is one of each."""
    _register()
    trace = Trace(own, arrays, _Jax)
    # A result that starts as a coefficient takes its place, which spares XLA two copies.
    heirs = {each.copied: each.number for each in trace.results if each.copied is not None}
    given = [s for s in trace.stand_ins if s.value is not None and s.number not in heirs]
    operands = [each.number for each in given]
    outputs = list(dict.fromkeys([*(each.number for each in trace.results), *own.written]))
    places = {number: place for place, number in enumerate([*operands, *outputs])}
    places |= {coefficient: places[result] for coefficient, result in heirs.items()}

    described = repr([own.key, [(each.shape, each.dtype) for each in trace.stand_ins]])
    key = int(hashlib.sha256(described.encode()).hexdigest()[:15], 16)  # MLIR takes 63 bits
    # Otherwise the handler would compile, and a missing compiler would be reported from within XLA.
    if (device := _likely_device()) is not None:
        trace.recording.compile(device)
    native.publish(key, trace.recording, [places[each.number] for each in trace.stand_ins])

    kinds = [
        jax.ShapeDtypeStruct(trace.stand_ins[n].shape, trace.stand_ins[n].dtype) for n in outputs
    ]
    # If the outputs were the whole state of a while loop, XLA would take the call for a mere tuple
    # of its operands, and hoist what depends on them out of the loop. A spare output prevents that.
    spare = [jax.ShapeDtypeStruct((0,), "uint8")] if len(outputs) > 1 else []
    aliases = {operands.index(n): i for i, n in enumerate(outputs) if n in operands}
    ffi_call = jax.ffi.ffi_call(_TARGET, kinds + spare, input_output_aliases=aliases)
    made = ffi_call(*(each.value for each in given), key=np.uint64(key))
    new = dict(zip(outputs, made, strict=False))
    results = [each.as_returned(new[each.number]) for each in trace.results]
    return results + [new[number] for number in own.written_vectors]


def _likely_device() -> int | None:
    """A trace does not know where it will run. A GPU's kernels are compiled at their first use."""
    device = jax.config.jax_default_device or jax.default_backend()
    return _HOST if getattr(device, "platform", device) == "cpu" else None


@cache
def _register() -> None:
    source = Path(__file__).with_name("xla_handler.cpp")
    header = Path(jax.ffi.include_dir(), "xla/ffi/api/c_api.h")
    files = {each.name: each.read_text("utf-8") for each in (source, header)}
    handlers = {"cpu": "&handle<false>", "CUDA": "&handle<true>"}
    digest = hashlib.sha256(repr(files).encode()).hexdigest()
    addresses = cpu.addresses(digest, "the handler for XLA", [*handlers.values()], lambda: files)
    for platform, handler in handlers.items():
        pointer = ctypes.c_void_p(addresses[handler])
        jax.ffi.register_ffi_target(_TARGET, jax.ffi.pycapsule(pointer), platform=platform)
