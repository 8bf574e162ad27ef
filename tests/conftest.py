import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mvreduce import testing
from mvreduce.loading import load
from mvreduce.testing.checking import open_library

ROOT = Path(__file__).resolve().parents[1]
LIBRARY = Path(os.environ.get("MVREDUCE_LIBRARY", ROOT / "build/generated/libmvreduce.so"))


def run(*command, **options):
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=False, **options
    )


def succeed(*command, **options):
    done = run(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Project:
    """The checkout and its build, as a user meets them."""

    root = ROOT
    library = LIBRARY
    build = LIBRARY.parents[1]
    run = staticmethod(run)
    succeed = staticmethod(succeed)
    generator = (sys.executable, ROOT / "generator/mvreduce-gen")
    cxx = (
        os.environ.get("CXX", "c++"),
        "-std=c++17",
        "-Wall",
        "-Wextra",
        "-Werror",
        f"-I{ROOT}/src",
    )
    link = (f"-L{LIBRARY.parent}", "-lmvreduce", f"-Wl,-rpath,{LIBRARY.parent}")

    def need(self, backend):
        open_library(str(LIBRARY), backend)

    def need_nccl(self):
        self.need("cuda")
        if not (self.build / "generated/libmvreduce-nccl.so").exists():
            pytest.skip("the build has no NCCL")

    def sample(self, name):
        """Data that is not ours to ship, such as lattices/lat.sample.l4448."""
        for folder in (ROOT, ROOT.parent / "shared"):
            if (folder / name).exists():
                return folder / name
        pytest.skip(f"{name} is not there")

    def mpirun(self, ranks):
        if not (self.build / "tests/library/ranks_tests").exists():
            pytest.skip("the build has no MPI")
        return ["mpirun", "--allow-run-as-root", "--oversubscribe", "--timeout", 600, "-n", ranks]

    def copy(self, folder):
        """What a checkout needs for the library and the generator."""
        ignored = shutil.ignore_patterns("__pycache__", "*.egg-info")
        for name in ("generated", "generator", "packaging", "src", "templates"):
            shutil.copytree(ROOT / name, folder / name, symlinks=True, ignore=ignored)
        for name in ("meson.build", "meson.options", "pyproject.toml", "README.md"):
            shutil.copy(ROOT / name, folder)
        return folder

    def cuda_runtime(self, nvcc="nvcc"):
        """What links the CUDA runtime, from the folders in which nvcc would look for it."""
        dry_run = run(Path(shutil.which(nvcc)).resolve(), "--dryrun", "-c", "-x", "cu", os.devnull)
        folders = shlex.split(re.findall(r"LIBRARIES=(.*)", dry_run.stderr)[0])
        return [*folders, "-lcudart_static", "-ldl", "-lrt"]

    def compile(self, source, backend="cpu", options=(), flags=("-O2",), gpu="-arch=native"):
        """A shared library of the functors in `source`."""
        self.need(backend)
        folder, cuda = source.parent, []
        on_cpu = ["--no-cuda"] if backend == "cpu" else []
        succeed(*self.generator, source, "-o", folder, *on_cpu, *options)
        if backend == "cuda":
            kernels = folder / f"mvr_{source.stem}_cuda.cu"
            nvcc = ["nvcc", "-std=c++17", gpu, "-Xcompiler=-fPIC", f"-I{ROOT}/src"]
            succeed(*nvcc, "-c", kernels, "-o", folder / "kernels.o")
            cuda = [folder / "kernels.o", *self.cuda_runtime()]
        library = folder / f"lib{source.stem}.so"
        flags = [*flags, "-fno-math-errno", "-shared", "-fPIC"]
        succeed(
            *self.cxx, *flags, folder / f"mvr_{source.stem}.cpp", *cuda, *self.link, "-o", library
        )
        return library

    def check_all(self, source, backend):
        library = self.compile(source, backend)
        for functor in load(source).definitions:
            for variant in functor.variants:
                testing.check(source, functor.name, variant.suffix, backend, str(library))
        return library


@pytest.fixture(scope="session")
def project():
    return Project()


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def backend(request, project):
    project.need(request.param)
    return request.param


@pytest.fixture
def toolkit(project):
    if not list(project.build.glob("generated/mvreduce/*.cu")):
        pytest.skip("the build has no CUDA back end")
    return Path(shutil.which("nvcc")).resolve().parents[1]


@pytest.fixture
def generate(project, tmp_path):
    """Runs mvreduce-gen on a file of this text, into tmp_path/out."""

    def on(text, *options, name="mine.py"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return run(*project.generator, name, "-o", "out", *options, cwd=tmp_path, timeout=20)

    return on
