"""Each shipped functor's reproducible results and updated vectors, against those of an H100.

To record them again, run this on a GPU with MVREDUCE_RECORD_BITS=1 and -k cuda. That is for a new
functor: a digest that changes means that users' results do.
"""

import hashlib
import json
import os
from pathlib import Path

import numpy as np
import pytest

from mvreduce import ops
from mvreduce.testing.library import UNWRITTEN, Layout
from mvreduce.testing.memory import decode, encode

RECORD = Path(__file__).with_name("recorded_bits.json")


def values(seed, shape, dtype):
    """From integers and exact operations alone, so that they are the same on any machine."""
    words = np.frombuffer(hashlib.shake_128(seed.encode()).digest(16 * np.prod(shape)), "<i8")
    if "int" in dtype:
        return words[::2].astype(dtype).reshape(shape)
    parts = np.ldexp((words >> 11).astype(float), (words % 64 - 100).astype("i4"))
    return (parts.view(complex) if "complex" in dtype else parts[::2]).astype(dtype).reshape(shape)


def digest(library, instance):
    hashed = hashlib.sha256()
    for n, count in [(12, 9), (2001 if instance.takes_sites else 24012, 2)]:
        arguments = [
            values(f"{n} {i}", (count, n * p.elements), p.storage.dtype)
            if p.is_vector
            else values(f"{n} {i}", (count,), p.kind.dtype)
            for i, p in enumerate(instance.parameters)
        ]
        weights = [values(f"{n} weights", (1, 3, n), "complex128")] if instance.weights else []
        results = library.call(instance, arguments, Layout(1, n), *weights)
        for array in [*arguments, *results.values()]:
            hashed.update(array.tobytes())
    return hashed.hexdigest()[:16]


def test_the_bits_are_those_recorded_on_the_gpu(library, backend, instances):
    with library.reproducible():
        digests = {name: digest(library, instance) for name, instance in instances.items()}
    if backend == "cuda" and os.environ.get("MVREDUCE_RECORD_BITS") == "1":
        RECORD.write_text(json.dumps(digests, indent=0) + "\n")
    recorded = json.loads(RECORD.read_text())
    assert {name: digests[name] for name in recorded} == recorded


class FromPython:
    """What digest() asks of a library, through mvreduce.ops."""

    def __init__(self, xp):
        self.there, self.back = xp.asarray, getattr(xp, "asnumpy", np.asarray)

    def stored(self, vector, values):
        storage = vector.storage
        dtype = {"half": "float16", "bfloat16": "uint16", "fixed": "int16"}.get(storage.encoding)
        array = encode(vector.format, values).view(dtype or storage.dtype)
        if not dtype and not vector.variant.format.is_grouped:
            return self.there(array.reshape(len(values), -1, *vector.shape))
        length = array.shape[1]  # the padding aligns each vector
        return self.there(np.pad(array, [(0, 0), (0, -length % 8)]))[:, :length]

    def run(self, instance, passed, out):
        getattr(ops, instance.definition.name)(*passed, **self.options(instance, out))
        return passed, out

    def options(self, instance, out):
        out = out if instance.definition.named_results else next(iter(out.values()), None)
        return {"out": out, "variant": instance.variant.suffix, "reproducible": True}

    def call(self, instance, arguments, layout, *weights):
        pairs = list(zip(instance.parameters, arguments, strict=True))
        passed = [self.stored(p, a) if p.is_vector else self.there(a) for p, a in pairs]
        batch = (len(arguments[0]), *(w.shape[1] for w in weights))
        out = {
            r.name: self.there(np.full(batch + r.shape, UNWRITTEN, r.kind.dtype))
            for r in instance.results
        }
        passed, out = self.run(instance, [*passed, *map(self.there, weights)], out)
        for (p, values), array in zip(pairs, passed, strict=False):
            if p.is_vector:
                memory = (
                    np.ascontiguousarray(self.back(array)).reshape(len(values), -1).view(np.uint8)
                )
                values[...] = decode(p.format, memory, values.shape[1])
        return {name: self.back(array) for name, array in out.items()}


class Compiled(FromPython):
    """The same through the functional form, in a program that `compiler` compiles."""

    def __init__(self, there, back, stacked, compiler):
        self.there, self.back, self.stacked, self.compiler = there, back, stacked, compiler

    def run(self, instance, passed, out):
        function, options = getattr(ops, instance.definition.name), self.options(instance, out)
        out = options.pop("out")
        # A dense batch of these would be out of line.
        if any(v.storage.is_fixed or v.variant.format.is_grouped for v in instance.vectors):
            are_vectors = [p.is_vector for p in instance.parameters] + [False] * bool(
                instance.weights
            )
            passed = [
                [1 * row for row in a] if v else a for a, v in zip(passed, are_vectors, strict=True)
            ]
        new = self.compiler(lambda passed, out: function.functional(*passed, out=out, **options))(
            passed, out
        )
        names = list(function.__signature__.parameters)
        written = {names[i] for i, p in enumerate(instance.parameters) if p in instance.written}
        vectors = [new[n] if n in written else old for n, old in zip(names, passed, strict=False)]
        return [self.stacked(v) if isinstance(v, list) else v for v in vectors], {
            r.name: new[r.name] for r in instance.results
        }


def sample(instances, backend, share):
    """The CPU's compiler is slow, so there each function takes one variant, in turn."""
    recorded = json.loads(RECORD.read_text())
    by_function = {}
    for name in recorded:
        by_function.setdefault(instances[name].definition.name, []).append(name)
    takes_all = backend == "cuda" or os.environ.get("MVREDUCE_ALL_VARIANTS") == "1"
    for turn, names in list(enumerate(by_function.values()))[share::16]:
        for name in names if takes_all else [names[turn % len(names)]]:
            yield instances[name], recorded[name]


@pytest.mark.parametrize("share", range(16))
def test_python_gives_the_recorded_bits(backend, instances, share):
    library = FromPython(pytest.importorskip("cupy") if backend == "cuda" else np)
    for instance, recorded in sample(instances, backend, share):
        assert digest(library, instance) == recorded, instance.name


@pytest.mark.parametrize("share", range(16))
def test_jax_gives_the_recorded_bits(backend, jax, instances, share):
    library = Compiled(jax.numpy.asarray, np.asarray, jax.numpy.stack, jax.jit)
    with jax.enable_x64(True):
        for instance, recorded in sample(instances, backend, share):
            assert digest(library, instance) == recorded, instance.name


@pytest.mark.parametrize("share", range(16))
def test_torch_compile_gives_the_recorded_bits(backend, instances, share):
    torch = pytest.importorskip("torch")
    if backend == "cpu" and share % 4 != 1:
        pytest.skip("PyTorch is slow to trace, so the CPU takes a quarter of the functions")

    def compiler(function):
        torch.compiler.reset()
        return torch.compile(function, fullgraph=True, backend="aot_eager")

    library = Compiled(
        lambda array: torch.tensor(array, device=backend),
        lambda t: t.cpu().numpy(),
        torch.stack,
        compiler,
    )
    for instance, recorded in sample(instances, backend, share):
        assert digest(library, instance) == recorded, instance.name
