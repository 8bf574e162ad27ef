"""The shipped functors keep their recorded bits where the compiler is most eager to fuse."""

import json
import runpy
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from mvreduce.codegen.instance import Instance
from mvreduce.loading import load_all
from mvreduce.sources import shipped_functors

HERE = Path(__file__).parent
RECORDED = runpy.run_path(HERE.parent / "numerics/test_recorded_bits.py")
# Between them: complex and real products, each binned sum, sites, a modulus and a quotient.
FUNCTORS = "scale,axpby,bicgstab_update,cg_update,dotc,nrm2,norm1,stats,max_deviation,iamax"
FUNCTORS += ",staggered_heavy_quark_residual"
VARIANTS = "d,c,z"
TOOLCHAINS = {
    "aarch64": (
        ["aarch64-linux-gnu-g++", "-mcpu=neoverse-n2"],
        ["qemu-aarch64", "-cpu", "max", "-L", "/usr/aarch64-linux-gnu"],
    ),
    "clang": (["clang++", "-march=haswell", "-ffp-contract=fast"], []),
}


class Program:
    """Stands in for mvreduce.testing's Library, through call_functor.cpp."""

    def __init__(self, command):
        self.command = command

    def call(self, instance, arguments, layout):
        count, n = next(array.shape for array in arguments if array.ndim == 2)
        results = {r.name: np.zeros(count, r.kind.dtype) for r in instance.results}

        def sent(array, *steps):
            return struct.pack("2q", -1, array.nbytes) + array.tobytes() + words(*steps)

        def words(*values):
            return struct.pack(f"{len(values)}q", *values)

        given = [
            sent(a, layout.inc, layout.stride) if a.ndim == 2 else sent(a, 1) for a in arguments
        ]
        message = b"".join([words(n), *given, words(count), *map(sent, results.values())])
        command = [*self.command, f"mvr_{instance.name}"]
        reply = subprocess.run(command, input=message, stdout=subprocess.PIPE, check=True).stdout
        for array in [*arguments, *results.values()]:
            array.flat, reply = np.frombuffer(reply, array.dtype, array.size), reply[array.nbytes :]
        return results


@pytest.mark.parametrize("toolchain", TOOLCHAINS)
def test_the_bits_are_those_recorded(project, tmp_path, toolchain):
    compiler, emulator = TOOLCHAINS[toolchain]
    options = ["--standalone", "--shipped", "--no-cuda", "--functors", FUNCTORS]
    project.succeed(*project.generator, *options, "--variants", VARIANTS, "-o", tmp_path)
    flags = ["-std=c++17", "-O3", "-fno-math-errno", "-fno-trapping-math", "-Werror", "-I."]
    with ThreadPoolExecutor(2) as pool:
        sources = [*tmp_path.glob("*.cpp"), HERE / "call_functor.cpp"]
        list(pool.map(lambda s: project.succeed(*compiler, *flags, "-c", s, cwd=tmp_path), sources))
    project.succeed(*compiler, "-rdynamic", *tmp_path.glob("*.o"), cwd=tmp_path)

    program = Program([*emulator, tmp_path / "a.out"])
    instances = [
        Instance(defined, variant)
        for file in load_all(shipped_functors())
        for defined in file.definitions
        for variant in defined.variants
        if defined.name in FUNCTORS.split(",") and variant.suffix in VARIANTS.split(",")
    ]
    digests = {instance.name: RECORDED["digest"](program, instance) for instance in instances}
    recorded = json.loads(RECORDED["RECORD"].read_text())
    assert "scale_z" in digests
    assert digests == {name: recorded[name] for name in digests}
