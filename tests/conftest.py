import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from mvreduce import calling, testing
from mvreduce.loading import load
from mvreduce.testing.checking import open_library

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / ("build/sample" if (ROOT / "build/sample").is_dir() else "build")
LIBRARY = Path(os.environ.get("MVREDUCE_LIBRARY", BUILD / "generated/libmvreduce.so"))

# The checkout's Python runs with the extension that `./run test` has built.
SITE = LIBRARY.parents[1] / "python/site"
calling.__path__.append(str(SITE / "mvreduce/calling"))
os.environ["MVREDUCE_CACHE"] = str(SITE.with_name("cache"))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """Where a GPU is required, a test fails if it would skip for want of cupy, torch or jax."""
    report = (yield).get_result()
    if report.skipped and os.environ.get("MVREDUCE_REQUIRE_GPU") == "1":
        reason = report.longrepr[-1]
        if re.search(r"\b(cupy|torch|jax)\b", reason):
            report.outcome, report.longrepr = "failed", f"MVREDUCE_REQUIRE_GPU is 1. {reason}"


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

    def instruction_set(self):
        """The number of the one that the CPU back end has chosen."""
        return import_module("mvreduce.calling.native").native.instruction_set

    def python(self, script, *arguments, launcher=(), **setting):
        """Runs a script on the installed package."""
        path = os.pathsep.join([str(SITE), os.environ.get("PYTHONPATH", "")])
        environment = os.environ | {"PYTHONPATH": path} | {k: str(v) for k, v in setting.items()}
        return run(
            *launcher, sys.executable, "-c", script, *arguments, env=environment, timeout=300
        )

    def snippets(self, page, language):
        """The blocks of code in one language on a page of the manual."""
        text = (ROOT / page).read_text()
        return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)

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
        only_what_runs = f"-DMVR_INSTRUCTION_SET={self.instruction_set()}"
        library = self.compile(source, backend, flags=["-O2", only_what_runs])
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


@pytest.fixture(scope="session")
def installed(project, tmp_path_factory):
    """The build, installed and then moved."""
    folder = tmp_path_factory.mktemp("installed")
    project.succeed("meson", "install", "-C", project.build, "--no-rebuild", "--destdir", folder)
    prefix = next(folder.rglob("bin/mvreduce-gen")).parents[1]
    return prefix.rename(folder / "moved")


class Arrays:
    """One array library, on one device."""

    def __init__(self, name):
        self.name, self.on_gpu = name, name in ("cupy", "torch-cuda")
        self.module = pytest.importorskip(name.removesuffix("-cuda"))

    def __call__(self, values):
        values = np.array(values, order="C")
        if self.name.startswith("torch"):
            return self.module.from_numpy(values).to("cuda" if self.on_gpu else "cpu")
        return self.module.asarray(values)

    def back(self, array):
        """As NumPy's, once it is seen to be of this library and on its device."""
        if self.name.startswith("torch"):
            assert array.is_cuda == self.on_gpu
            return array.cpu().numpy()
        assert type(array) is self.module.ndarray
        return array.get() if self.on_gpu else array


@pytest.fixture(params=["numpy", "torch", "cupy", "torch-cuda"])
def xp(request, project):
    if request.param in ("cupy", "torch-cuda"):
        project.need("cuda")
    return Arrays(request.param)


@pytest.fixture(params=["cupy", "torch-cuda"])
def gpu(request, project):
    project.need("cuda")
    return Arrays(request.param)


@pytest.fixture
def jax(backend):
    """New arrays are on the back end's device."""
    module = pytest.importorskip("jax")
    try:
        device = module.devices("gpu" if backend == "cuda" else "cpu")[0]
    except RuntimeError:
        pytest.skip("jax has no plugin for the GPU")
    with module.default_device(device):
        yield module


@pytest.fixture
def toolkit(project):
    if not list(project.build.glob("generated/mvreduce/*.cu")):
        pytest.skip("the build has no CUDA back end")
    return Path(shutil.which("nvcc")).resolve().parents[1]


@pytest.fixture
def gfortran():
    if not shutil.which("gfortran"):
        pytest.skip("gfortran is not installed")


@pytest.fixture
def generate(project, tmp_path):
    """Runs mvreduce-gen on a file of this text, into tmp_path/out."""

    def on(text, *options, name="mine.py"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return run(*project.generator, name, "-o", "out", *options, cwd=tmp_path, timeout=20)

    return on
