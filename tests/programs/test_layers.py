"""Includes and imports run one way, as docs/architecture.md lays out."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter

import pytest

LAYERS = [
    "mvreduce",
    "mvreduce/detail/numeric",
    "mvreduce/detail/abi",
    "mvreduce/detail/cpu",
    *(f"mvreduce/detail/cuda/{name}" for name in ("arch", "block", "grid", "access", "kernel")),
    "mvreduce/detail/cuda/segments",
    "mvreduce/detail/cuda/sites",
    "runtime/blocks",
    "runtime",
    *(f"runtime/{name}" for name in ("checks", "ranks", "calls", "fortran")),
    "backends/cpu",
    "backends/mpi",
    "backends/nccl",
    *(f"backends/cuda/{name}" for name in ("runtime", "dispatch", "blas/kernels", "blas")),
    "backends/cuda/ranks",
    "backends/cuda",
    "python",
]


@pytest.fixture(scope="module")
def sources(project):
    """The text of each C++ file, by its path within src/."""
    src = project.root / "src"
    return {
        path.relative_to(src): path.read_text()
        for path in src.rglob("*")
        if path.suffix in (".h", ".hpp", ".cuh", ".cpp", ".cu")
    }


def layer_of(path):
    """The folders within the CPU back end and the extension are part of them."""
    return re.sub("^(backends/cpu|python)/.*", r"\1", str(path).rpartition("/")[0])


def test_a_layer_includes_only_those_above_it(project, sources):
    assert set(map(layer_of, sources)) == set(LAYERS)
    for path, text in sources.items():
        assert '#include "' not in text, path
        for name in re.findall(r"#include <((?:mvreduce|runtime|backends|python)/.*)>", text):
            assert (project.root / "src" / name).is_file(), (path, name)
            assert LAYERS.index(layer_of(name)) <= LAYERS.index(layer_of(path)), (path, name)


def test_no_headers_include_each_other(sources):
    includes = {str(path): re.findall("#include <(.*)>", text) for path, text in sources.items()}
    assert set(TopologicalSorter(includes).static_order()) >= set(includes)


def test_only_a_back_end_includes_its_library(sources):
    for path, text in sources.items():
        if re.search(r"#include <(cuda(_runtime\w*)?\.h|nvtx)", text):
            assert path.parts[:2] == ("backends", "cuda"), path
        if "#include <mpi.h>" in text:
            assert "mpi" in path.parts or path.stem == "mpi", path
        if "#include <nccl.h>" in text:
            assert path.stem == "nccl", path


def test_all_inline_ptx_is_in_one_folder(project, sources):
    templates = {path: path.read_text() for path in project.root.glob("templates/*/*.j2")}
    statement = r'\basm( volatile)?\s*\((?!"")'  # an empty one only restrains the optimiser
    folders = {
        str(path.parent)
        for path, text in (sources | templates).items()
        if re.search(statement, text) and (path.suffix in (".cu", ".cuh") or "__CUDA" in text)
    }
    assert folders == {"mvreduce/detail/cuda/arch"}


def test_no_folder_has_over_20_files(project):
    files = [*(project.root / "src").rglob("*.*"), *(project.root / "generator").rglob("*.py")]
    assert max(Counter(path.parent for path in files).values()) <= 20


@pytest.mark.parametrize("package", ["ir", "language", "codegen"])
def test_a_package_of_the_generator_imports_only_ir(project, package):
    modules = list((project.root / "generator/mvreduce" / package).rglob("*.py"))
    assert modules
    for path in modules:
        depth = len(path.relative_to(project.root / "generator/mvreduce").parents) - 1
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                assert not any(name.name.startswith("mvreduce") for name in node.names), path
            elif isinstance(node, ast.ImportFrom) and not 1 <= node.level <= depth:
                first = (node.module or "").partition(".")[0]
                assert first == "ir" if node.level else first != "mvreduce", (path, node.module)
