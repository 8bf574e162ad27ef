"""Each shipped functor's reproducible results and updated vectors, against those of an H100.

To record them again, run this on a GPU with MVREDUCE_RECORD_BITS=1 and -k cuda. That is for a new
functor: a digest that changes means that users' results do.
"""

import hashlib
import json
import os
from pathlib import Path

import numpy as np

from mvreduce.testing.library import Layout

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
