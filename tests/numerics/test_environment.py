"""The library under its caller's traps, rounding and flushing of subnormals, and after fork."""

import os
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture
def environment(project):
    return os.environ | {"OMP_NUM_THREADS": "2", "PYTHONPATH": str(project.root / "generator")}


@pytest.mark.parametrize("ranks", [1, 2])
def test_the_callers_environment_neither_matters_nor_changes(project, environment, tmp_path, ranks):
    launcher, compiler, options = [], "cc", []
    if ranks > 1:
        launcher, compiler = project.mpirun(ranks), "mpicc"
        options = ["-DACROSS_RANKS", f"-I{project.root}/src", "-lmvreduce-mpi", *project.link]
    caller = tmp_path / "caller.so"
    source = HERE / "caller.c"
    project.succeed(compiler, "-shared", "-fPIC", "-fopenmp", source, "-lm", *options, "-o", caller)

    def digests(modes):
        folder = tmp_path / modes
        folder.mkdir()
        program = [sys.executable, HERE / "every_function.py", project.library, caller]
        project.succeed(*launcher, *program, modes, folder, env=environment)
        return sorted(path.read_text().splitlines() for path in folder.iterdir())

    usual = digests("default")
    assert len(usual) == ranks
    assert digests("unusual") == usual


@pytest.mark.parametrize("first", ["library", "program"])
def test_a_forked_child_sums(project, environment, tmp_path, first):
    includes = [f"-I{project.root}/src", f"-I{project.library.parent}"]
    project.succeed("cc", "-fopenmp", *includes, HERE / "forking.c", *project.link, cwd=tmp_path)
    sums = project.succeed(tmp_path / "a.out", first, env=environment).split()
    assert sums == ["100000"] * (first == "library") + ["100000", "3000000"] * 2
