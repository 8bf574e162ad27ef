"""Calls under torch.compile and torch.vmap. In a graph, each is a custom operator."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn

import torch
from torch._subclasses.fake_tensor import is_fake

from . import batching
from .calls import Array, Call, Shape, Slot, by_number, mapped
from .stand_ins import Trace

# An entry is made while a call is traced, and stays, since a compiled graph may use it at any time.
_calls: dict[str, tuple[Call, list[int]]] = {}


def _run(key: str, read: list[Array], written: list[Array]) -> None:
    own, places = _calls[key]
    given = read + written
    with torch.no_grad():
        own.run([given[i] for i in places])


def _run_on_copies(key: str, read: list[Array], written: list[Array]) -> list[Array]:
    copies = [tensor.clone() for tensor in written]
    _run(key, read, copies)
    return copies


# This costs a call a tenth of what torch.library.custom_op does.
_library = torch.library.Library("mvreduce", "DEF")
_library.define("call(str key, Tensor[] read, Tensor(a!)[] written) -> ()")
_library.define("call_on_copies(str key, Tensor[] read, Tensor[] written) -> Tensor[]")
_library.impl("call", _run, "CompositeExplicitAutograd")
_library.impl("call_on_copies", _run_on_copies, "CompositeExplicitAutograd")
torch.library.register_fake("mvreduce::call", lambda key, read, written: None, lib=_library)
torch.library.register_fake(
    "mvreduce::call_on_copies",
    lambda key, read, written: list(map(torch.empty_like, written)),
    lib=_library,
)


@torch.compiler.allow_in_graph
def call(
    number: int, is_functional: bool, args: Sequence[Any], kwargs: dict[str, Any]
) -> tuple[Array, ...]:
    """The results, and if `is_functional` the written tensors."""
    operation = by_number[number]
    values, options = mapped(list(operation.bind(args, kwargs)), _as_tensor)
    is_transformed = torch._C._are_functorch_transforms_active()
    in_place = not is_functional and not is_transformed
    outs = options.pop("out", None) if operation.gives_matrix else None
    own, tensors = Call.of(operation, values, options, torch.is_tensor, joins_equals=in_place)
    if torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors):
        _refuse_gradients(own)
    outputs = list(_in_place(own, tensors) if in_place else _functional(own, tensors))
    if is_functional:
        return tuple(outputs)

    results = outputs[: len(operation.results)]
    if not in_place:
        for i, new in zip(own.written_vectors, outputs[len(results) :], strict=True):
            tensors[i].copy_(new)
        outs = options.get("out", outs)
    outs = outs if isinstance(outs, dict) else dict.fromkeys(operation.results, outs)
    for i, name in enumerate(operation.results):
        if (out := outs.get(name)) is not None:
            results[i] = out.copy_(results[i])
    return tuple(results)


def _as_tensor(value: Any) -> Any:
    """A number that changes from call to call is symbolic, and must not become part of the key."""
    if isinstance(value, torch.SymFloat):
        return torch.ones((), dtype=torch.float64) * value  # which PyTorch keeps symbolic
    if isinstance(value, torch.SymInt):
        return int(value)
    is_foreign = hasattr(value, "__dlpack__") and not torch.is_tensor(value)
    return torch.as_tensor(value) if is_foreign else value


def _refuse_gradients(own: Call) -> NoReturn:
    raise ValueError(
        f"{own.operation.__name__}: an argument requires gradients, which mvreduce does not "
        "compute: pass its detach(), or give the call a rule with torch.autograd.Function"
    )


class _PyTorch:
    def __init__(self, device: torch.device) -> None:
        self.device = device

    def filled(self, value: Any, shape: Shape, dtype: str) -> Array:
        own = torch.as_tensor(value, dtype=getattr(torch, dtype), device=self.device)
        return own.expand(shape).clone(memory_format=torch.contiguous_format)

    stacked = staticmethod(torch.stack)


def _in_place(own: Call, tensors: Sequence[Array]) -> list[Array]:
    """Gives the results. The graph makes those itself, and the operator gets them as `out`."""
    device = next((t.device for t in tensors if t.device.type != "cpu"), tensors[0].device)
    trace, given = Trace(own, tensors, _PyTorch(device)), len(tensors)
    tensors, results, outs = list(tensors), [], {}
    for name, result in zip(own.operation.results, trace.results, strict=True):
        made = result.value
        if made is None:
            made = torch.empty(result.shape, dtype=getattr(torch, result.dtype), device=device)
        results.append(result.as_returned(made))
        outs[name] = Slot(result.number if result.number < given else len(tensors))
        tensors += [] if result.number < given else results[-1:]
    if outs:
        own = own.with_options(out=outs if own.operation.has_named_results else outs["result"])

    written = own.written
    read = [i for i in range(len(tensors)) if i not in written]
    key = f"{own.operation.__name__} {own.key}"
    _calls[key] = own, [[*read, *written].index(i) for i in range(len(tensors))]
    arguments = key, [tensors[i] for i in read], [tensors[i] for i in written]
    # Inductor fails on an operator that writes, if any of its tensors is complex. Given real views
    # of those instead, it may drop a clone() and let the operator overwrite the original.
    if any(is_fake(tensor) and tensor.is_complex() for tensor in tensors):
        for i, new in zip(written, torch.ops.mvreduce.call_on_copies(*arguments), strict=True):
            tensors[i].copy_(new)
    else:
        torch.ops.mvreduce.call(*arguments)
    return results


def _functional(own: Call, tensors: Sequence[Array]) -> Sequence[Array]:
    if torch._C._are_functorch_transforms_active():
        return _Transformed.apply(own, *tensors)  # type: ignore[no-any-return]
    dense = torch.contiguous_format
    copies = [
        t.clone(memory_format=dense) if i in own.written else t for i, t in enumerate(tensors)
    ]
    return [*_in_place(own, copies), *(copies[i] for i in own.written_vectors)]


class _Transformed(torch.autograd.Function):
    """The call as torch.func sees it."""

    @staticmethod
    def forward(own: Call, *tensors: Array) -> tuple[Array, ...]:
        return tuple(_functional(own, tensors))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.own = inputs[0]

    @staticmethod
    def backward(ctx: Any, *_: Any) -> NoReturn:
        _refuse_gradients(ctx.own)

    jvp = backward

    @staticmethod
    def vmap(info: Any, axes: Sequence[Any], own: Call, *given: Array) -> tuple[Any, int]:
        are_mapped = [axis is not None for axis in axes[1:]]
        tensors = [
            t if a is None else t.movedim(a, 0) for t, a in zip(given, axes[1:], strict=True)
        ]

        def repeated(tensor: Array) -> Array:
            return tensor.expand(info.batch_size, *tensor.shape)

        def at(index: int) -> Sequence[Array]:
            pairs = zip(tensors, are_mapped, strict=True)
            return _functional(own, [t[index] if is_mapped else t for t, is_mapped in pairs])

        outputs = batching.in_one_call(own, tensors, are_mapped, repeated, _functional)
        each = zip(*map(at, range(info.batch_size)), strict=True) if outputs is None else ()
        return tuple(outputs or map(torch.stack, each)), 0
