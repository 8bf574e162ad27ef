"""Whatever the generator's limits allow can be compiled."""

import shutil
from pathlib import Path

import pytest

from mvreduce.loading import load

SOURCE = Path(__file__).with_name("largest.py")
SECONDS = 180  # of processor time for each process: several times the need, on a busy machine too
BYTES = 2 << 30


@pytest.mark.parametrize("name", [defined.name for defined in load(SOURCE).definitions])
@pytest.mark.parametrize("compiler", ["g++", "nvcc"])
def test_the_compiler_finishes(project, tmp_path, compiler, name):
    if shutil.which(compiler) is None:
        pytest.skip(f"no {compiler}")
    project.succeed(*project.generator, SOURCE, "--functors", name, "-o", tmp_path)
    source = "mvr_largest.cpp" if compiler == "g++" else "mvr_largest_cuda.cu"
    limits = ["prlimit", f"--cpu={SECONDS}", f"--data={BYTES}"]
    flags = ["-std=c++17", "-O3", f"-I{project.root}/src"]
    project.succeed(*limits, compiler, *flags, "-c", source, cwd=tmp_path)
