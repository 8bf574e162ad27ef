"""What jit makes for a GPU: descriptors, and kernels from NVRTC. None of it needs a GPU."""

import ctypes
import re
from dataclasses import replace

import pytest

from mvreduce import InOut, Order, Sum, Variant, functor
from mvreduce.calling import nvrtc
from mvreduce.calling import toolkit as finding
from mvreduce.calling.layout import Layout
from mvreduce.calling.native import native
from mvreduce.calling.program import program_of
from mvreduce.codegen.tables import (
    Constant,
    External,
    HostCode,
    KernelCode,
    Pointer,
    Span,
    walk,
)
from mvreduce.ir.formats import STORAGES
from mvreduce.loading import load

FUNCTORS = """from mvreduce import *
@functor(variants="d")
def total(x: In):
    return Sum(x)
@functor(variants="s")
def assorted(a: Scalar, x: In, y: InOut):
    y += a * exp(1j * x).real // 3
    return {"top": Max(x), "at": ArgMin(site_sum(y, 3)), "norm": Norm(y), "spread": Variance(y)}
@functor(variants="i64", all_pairs=True)
def nearest(x: In, y: In):
    return Min(x - y)
@functor(variants="c")
def centre(t: Real, x: In, y: InOut):
    only_if(t > 0)
    y += x
    y -= Mean(y) * x
@functor(variants="qh")
def halve(x: In, y: InOut):
    y *= 0.5
    return Sum(abs2(x))
@functor(variants="ch")
def project(x: Site[In, 2], w: Weights):
    return Project(x, w)
@functor(variants="z", all_pairs=True)
def meson(x: Site[In, 2], y: Site[In, 2], w: Weights):
    return Project(conj(x) @ y, w)
@functor(variants="z qz")
def too_long_for_registers(w: Site[In, 12], x: Site[In, 12], y: Site[In, 12], z: Site[InOut, 12]):
    z[0] += w[1] * x[2] * y[3]
@functor(variants="c")
def looped(near: Site[Index], x: Gathered[7, 7], y: Site[In, 7, 7]):
    return Sum((x[near] @ y).trace())
@functor(variants="z")
def ratio(a: Scalar, b: Real):
    return a / b
@scan(identity=0, variants="z")
def running(so_far, x):
    return so_far + x
"""
NAMES = re.findall(r"^def (\w+)", FUNCTORS, re.MULTILINE)
HOST, GPU = -1, 0


@pytest.fixture(autouse=True)
def an_h100(toolkit, monkeypatch):
    pytest.importorskip("cuda.bindings.nvrtc")
    monkeypatch.setattr(native, "describe_gpu", lambda device: (90, 99000))


@pytest.fixture(scope="module")
def functor_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("descriptors") / "mine.py"
    path.write_text(FUNCTORS)
    return path


@pytest.fixture(scope="module")
def programs(functor_file):
    return {f.name: program_of(f, f.variants[0]) for f in load(functor_file).definitions}


def contents(variable, address, code=lambda address: None):
    """The table that lies at an address, as lists and dicts. `code` gives that of the CPU."""
    constants = {part.expression: 0 for part in walk(variable) if isinstance(part, Constant)}
    blank = Layout(constants, {}, lambda function: (0, 0))

    def read(value, address):
        stored = type(blank.convert(value)).from_address(address)
        match value:
            case External():
                return read(value.value, address)
            case dict():
                offsets = {name: getattr(type(stored), name).offset for name in value}
                return {name: read(value[name], address + offsets[name]) for name in value}
            case Span() if stored.size > 0:
                size = ctypes.sizeof(blank.convert(value.items[0]))
                assert stored.size == len(value.items)
                return [read(item, stored.data + i * size) for i, item in enumerate(value.items)]
            case Span():
                return []
            case Pointer():
                return stored.value and read(value.target, stored.value)
            case HostCode():
                return code(stored.value)
            case KernelCode():
                return stored.resolve is not None
        return stored.value

    return read(variable.target, address)


def test_descriptors_equal_those_that_the_compilers_make(project, functor_file, programs):
    folder = functor_file.parent
    project.succeed(*project.generator, functor_file, "-o", folder)
    with (folder / "mvr_mine.cpp").open("a") as source:
        for name, program in programs.items():
            address = f"&mvr::detail::{program.table().name}"
            source.write(f'extern "C" {{ const void *of_{name} = {address}; }}\n')
    nvcc = ["nvcc", "-std=c++17", "-arch=compute_80", "-Xcompiler=-fPIC", f"-I{project.root}/src"]
    if "-fdevice-syntax-only" in project.succeed("nvcc", "--help"):
        nvcc.append("-fdevice-syntax-only")  # which saves most of the time
    project.succeed(*nvcc, "-c", "mvr_mine_cuda.cu", cwd=folder)
    inputs = ["mvr_mine.cpp", "mvr_mine_cuda.o", native.__file__, *project.cuda_runtime()]
    project.succeed(*project.cxx, "-shared", "-fPIC", *inputs, "-o", "mine.so", cwd=folder)

    library = ctypes.CDLL(str(folder / "mine.so"))
    for name, program in programs.items():
        generated = contents(program.table(), ctypes.c_void_p.in_dll(library, f"of_{name}").value)
        assert generated["cuda_kernels"]
        assert contents(program.table(), program.descriptor(False, GPU)) == generated, name


@pytest.mark.parametrize("name", ["centre", "running"])
def test_a_descriptor_for_mpi_has_the_code_of_the_cpu(programs, monkeypatch, name):
    def without_gpu(table):
        if isinstance(table, dict):
            return {key: without_gpu(table[key]) for key in table if key != "cuda_kernels"}
        return list(map(without_gpu, table)) if isinstance(table, list) else table

    monkeypatch.setenv("CXXFLAGS", "-O0")
    program = programs[name]
    for_cpu, for_both = (
        without_gpu(contents(program.table(), program.descriptor(True, device), code=int))
        for device in (HOST, GPU)
    )
    assert for_both == for_cpu


def compile_together(source, names):
    """One compilation for all, and only as far as PTX."""
    uses = "".join(f"*to++ = reinterpret_cast<void *>(&{name});" for name in names)
    _, ptx = source.compile("compute_90", ending=f"__global__ void use(void **to) {{{uses}}}")
    assert ptx.count(b".entry ") > len(set(names))


@pytest.mark.parametrize("name", NAMES)
def test_every_kernel_of_a_descriptor_compiles(programs, name):
    program = programs[name]
    names = [part.function for part in walk(program.table()) if isinstance(part, KernelCode)]
    compile_together(program.kernels, names)


@pytest.mark.parametrize("storage", STORAGES)
def test_a_variant_of_ones_own_compiles_in_every_storage(storage):
    @functor(variants=Variant("own", storage, Order(4, 8, 2)))
    def twice(x: InOut):
        x += x
        return Sum(x)

    program = program_of(twice, twice.variants[0])
    first = next(part.function for part in walk(program.table()) if isinstance(part, KernelCode))
    compile_together(program.kernels, [first])


NAMING = """
#include <python/gpu/kernels.hpp>
#include <backends/cuda/blas/kernels/product_choices.cu>
#include <backends/cuda/blas/kernels/update_choices.cu>
#include <cstdio>
using namespace mvr::cuda;
KernelCode mvr::python::library_kernel(const std::string &name) {
  std::puts(name.c_str());
  return {};
}
int main() {
  MVR_KERNEL(seal_message);
  binned_products_kernel(MVR_STORAGE_C, MVR_STORAGE_Z);
  direct_products_kernel(MVR_STORAGE_D, true, 4, 4, false);
  direct_update_kernel(MVR_STORAGE_S, false, 4, 2);
  ordered_update_kernel(MVR_STORAGE_CH, MVR_STORAGE_Z, 1);
  merge_kernel(Mode::reproducible);
}
"""


def test_the_names_of_the_librarys_kernels_compile(project, tmp_path):
    (tmp_path / "names.cpp").write_text(NAMING)
    project.succeed(*project.cxx, "names.cpp", *project.link, cwd=tmp_path)
    names = project.succeed(tmp_path / "a.out").splitlines()
    assert len(names) == 6
    compile_together(nvrtc.library_kernel("").source, names)
    with pytest.raises(RuntimeError, match="NVRTC could not compile absent"):
        nvrtc.library_kernel("absent").compiled(GPU)


def test_every_device_header_compiles(project):
    src = project.root / "src"
    headers = [*src.glob("mvreduce/detail/numeric/*"), *src.glob("mvreduce/detail/cuda/*/*")]
    for_the_host = ("contraction.hpp", "floating_point.hpp", "resolve.cuh")
    names = [path.relative_to(src) for path in headers if path.name not in for_the_host]
    text = "".join(f"#include <{name}>\n" for name in sorted(names))
    nvrtc.Source(text, lambda: {"all.cu": text}).compile("compute_90")


def test_a_card_that_nvrtc_does_not_know_gets_ptx(programs, monkeypatch):
    program = programs["total"]
    name = next(part.function for part in walk(program.table()) if isinstance(part, KernelCode))
    kernel = nvrtc.Kernel(program.kernels, name)
    symbol, image = kernel.compiled(GPU)
    assert image.startswith(b"\x7fELF")
    assert symbol.encode() in image

    monkeypatch.setattr(native, "describe_gpu", lambda device: (990, 99000))
    symbol, image = kernel.compiled(GPU)
    assert f".target sm_{max(finding.toolkit().architectures)}\n".encode() in image
    assert f".entry {symbol}(".encode() in image
    assert image.endswith(b"\0")


def test_a_mismatch_of_nvrtc_with_the_card_or_the_driver_is_named():
    cuda_13 = finding.Toolkit(None, (13, 0), [75, 80, 86, 90, 100, 120])
    assert [cuda_13.target(sm, 13000) for sm in (90, 89)] == ["sm_90", "compute_86"]
    for card, driver, cause in [
        (70, 13000, r"NVRTC 13.0 cannot compile for this card, sm_70: install mvreduce\[cu12\]"),
        (90, 12080, r"driver is for CUDA 12, .* install mvreduce\[cu12\]"),
        (60, 13000, "needs a card of sm_70 or later, not sm_60"),
    ]:
        with pytest.raises(RuntimeError, match=cause):
            cuda_13.target(card, driver)
    with pytest.raises(RuntimeError, match=r"NVRTC 12.1 is too old, since mvreduce needs 12.4"):
        replace(cuda_13, version=(12, 1))


def test_another_nvrtc_has_entries_of_its_own(monkeypatch, tmp_path):
    monkeypatch.setenv("MVREDUCE_CACHE", str(tmp_path))
    source = nvrtc.Source("empty", lambda: {"empty.cu": ""})
    for version in ((12, 8), (12, 9), (12, 8)):
        other = replace(finding.toolkit(), version=version)
        monkeypatch.setattr(nvrtc, "toolkit", lambda other=other: other)
        assert source.evaluate(["sizeof(short)", "-3"]) == {"sizeof(short)": 2, "-3": -3}
    assert len(list(tmp_path.iterdir())) == 2
