"""The oldest toolkit and card that are supported. No kernel runs."""

import shlex

import pytest

PROGRAM = """
#include <mvreduce/mvreduce.h>
#include <stdio.h>

int main(void) {
  const double x[] = {1, 2}, y[] = {3, 4};
  double dot = 0;
  mvr_context *context;
  mvr_create_cpu(&context);
  mvr_dotc_d(context, 2, x, 1, 2, y, 1, 2, 1, &dot);
  printf("%g", dot);
}
"""


@pytest.fixture(scope="module")
def build(project, with_cuda_12, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cuda_12")
    options = ["-Dcuda=enabled", "-Dgpu_architectures=70,90", "-Dmpi=disabled", "-Doptimization=1"]
    options += ["-Dfunctors=dotc", "-Dvariants=d", f"--prefix={folder}/prefix", "--libdir=lib"]
    printed = project.succeed("meson", "setup", folder, project.root, *options, env=with_cuda_12)
    assert "nvcc 12.4" in printed
    project.succeed("meson", "install", "-C", folder, env=with_cuda_12)
    return folder


def test_every_kernel_header_compiles(project, with_cuda_12, build, tmp_path):
    project.succeed(
        *project.generator, project.root / "tests/library/extra_functors.py", "-o", tmp_path
    )
    nvcc = ["nvcc", "-std=c++17", f"-I{project.root}/src", "--threads=2", "-MD", "-MF", "used.d"]
    nvcc += [f"-gencode=arch=compute_{sm},code=sm_{sm}" for sm in (70, 90)]
    project.succeed(*nvcc, "-c", "mvr_extra_functors_cuda.cu", cwd=tmp_path, env=with_cuda_12)

    used = (tmp_path / "used.d").read_text() + project.succeed("ninja", "-C", build, "-t", "deps")
    source = project.root / "src"
    headers = [str(header.relative_to(source)) for header in source.rglob("*.cuh")]
    assert [header for header in headers if header not in used] == []


def test_the_package_files_find_a_runtime_that_is_not_in_lib64(
    project, with_cuda_12, build, tmp_path
):
    library = build / "prefix/lib"
    variables = with_cuda_12 | {"PKG_CONFIG_PATH": f"{library}/pkgconfig"}
    flags = project.succeed(
        "pkg-config", "--cflags", "--static", "--libs", "mvreduce", env=variables
    )
    flags = shlex.split(flags.replace("-lmvreduce", "-l:libmvreduce.a"))
    (tmp_path / "main.c").write_text(PROGRAM)
    traced = project.succeed("cc", "main.c", *flags, "-Wl,--trace", cwd=tmp_path)
    runtime = next(line for line in traced.splitlines() if line.endswith("/libcudart_static.a"))
    assert ".toolchains/cuda-12.4/" in runtime
    assert project.succeed(tmp_path / "a.out") == "11"

    folder = runtime.removesuffix("/libcudart_static.a")
    assert f"-L{folder};" in (library / "cmake/mvreduce/mvreduce-config.cmake").read_text()


@pytest.mark.usefixtures("with_cuda_12")
def test_the_tests_own_links_find_that_runtime(project, tmp_path):
    (tmp_path / "empty.c").write_text("int main(void) {}")
    runtime = project.cuda_runtime(project.root / ".toolchains/cuda-12.4/bin/nvcc")
    traced = project.succeed("cc", "empty.c", *runtime, "-Wl,--trace", cwd=tmp_path)
    assert ".toolchains/cuda-12.4/" in traced
