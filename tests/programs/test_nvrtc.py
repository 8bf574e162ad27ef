"""Device headers and generated kernels compile at run time, and the runtime can call them."""

import pytest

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
def centre(t: Real, x: InOut):
    only_if(t > 0)
    x -= Mean(x)
@functor(variants="qh")
def halve(x: InOut):
    x *= 0.5
    return Sum(abs2(x))
@functor(variants="ch")
def project(x: Site[In, 2], w: Weights):
    return Project(x, w)
@scan(identity=0, variants="z")
def running(so_far, x):
    return so_far + x
"""
KERNELS = [
    "total_d_kernel<mvr::reducers::Plain, mvr::cuda::Tiling<4, 1, 1, mvr::detail::Form::strided>>",
    "assorted_s_kernel<mvr::reducers::Binned, mvr::cuda::TilingOf<mvr::cuda::assorted_s_traits, "
    "mvr::detail::Mode::reproducible, mvr::detail::Form::strided>>",
    "centre_c_fused_kernel<>",
    "halve_qh_kernel<mvr::reducers::Plain, "
    "mvr::cuda::Tiling<1, 12, 12, mvr::detail::Form::strided>>",
    "project_ch_kernel<mvr::reducers::Plain>",
    "nearest_i64_pairs_kernel<>",
    "scan_by_tiles<mvr::functors::running_z>",
]

# This compiles all.cu with NVRTC. If asked, it then calls the first kernel through a descriptor.
PROGRAM = r"""
#include <cuda_runtime_api.h>
#include <nvrtc.h>

#include <cstdio>
#include <mvreduce/context.hpp>
#include <vector>

#include "mvr_mine.cpp"

using namespace mvr::detail;

struct Image {
  std::vector<char> cubin;
  const char *name;
};

int resolve(const void *source, void **function) {
  const auto *image = static_cast<const Image *>(source);
  cudaLibrary_t library;
  cudaKernel_t kernel;
  const void *code = image->cubin.data();
  if (auto error = cudaLibraryLoadData(&library, code, 0, 0, 0, 0, 0, 0)) return error;
  if (auto error = cudaLibraryGetKernel(&kernel, library, image->name)) return error;
  return get_function(function, kernel);
}

int main(int argc, char **) {
  nvrtcProgram program;
  nvrtcCreateProgram(&program, "#include <all.cu>", "all", 0, nullptr, nullptr);
  for (const char *kernel : kernels) nvrtcAddNameExpression(program, kernel);
  const bool failed = nvrtcCompileProgram(program, std::size(options), options) != NVRTC_SUCCESS;
  std::size_t size = 0;
  nvrtcGetProgramLogSize(program, &size);
  std::vector<char> log(size);
  nvrtcGetProgramLog(program, log.data());
  std::fputs(log.data(), stdout);
  if (failed || argc == 1) return failed;

  Image image;
  nvrtcGetCUBINSize(program, &size);
  image.cubin.resize(size);
  nvrtcGetCUBIN(program, image.cubin.data());
  nvrtcGetLoweredName(program, kernels[0], &image.name);
  const mvr::cuda::Kernel table[] = {
      {{Mode::plain, Form::strided}, {resolve, &image}, 1, 4, 8, 12, 0}};
  const Span<mvr::cuda::Kernel> span{table};
  Functor functor = total_d_descriptor;
  functor.cuda_kernels = &span;

  const std::vector<double> halves(100001, 0.5);
  const mvr::Context gpu = mvr::Context::cuda();
  gpu.set_host_vectors(true);
  const VectorArgument x{halves.data(), 1, 0, false};
  double sum = 0;
  void *const results[] = {&sum};
  check(run("total", gpu.get(), functor, {100001, 1, &x, nullptr, results}));
  std::printf("%.1f", sum);
}
"""
GET_FUNCTION = """
#include <dlfcn.h>
int get_function(void **function, void *kernel) {
  void *symbol = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuKernelGetFunction");
  return reinterpret_cast<int (*)(void **, void *)>(symbol)(function, kernel);
}
"""


def test_kernels_compile_with_nvrtc_and_run_from_a_descriptor(project, toolkit, tmp_path):
    (tmp_path / "mine.py").write_text(FUNCTORS)
    project.succeed(*project.generator, "mine.py", "-o", "device", cwd=tmp_path)
    on_host = ["--no-cuda", "--functors", "total"]
    project.succeed(*project.generator, "mine.py", "-o", ".", *on_host, cwd=tmp_path)
    src = project.root / "src"
    headers = [*src.glob("mvreduce/detail/numeric/*"), *src.glob("mvreduce/detail/cuda/*/*")]
    for_the_host = ("contraction.hpp", "resolve.cuh")
    names = [path.relative_to(src) for path in headers if path.name not in for_the_host]
    includes = [f"#include <{name}>\n" for name in [*names, "device/mvr_mine_cuda.cu"]]
    (tmp_path / "all.cu").write_text("".join(includes))

    try:
        project.need("cuda")
        smi = project.succeed("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader")
        card = smi.split()[0].replace(".", "")
    except pytest.skip.Exception:
        card = "90"
    options = ["-std=c++17", f"-arch=sm_{card}", "--device-int128", f"-I{tmp_path}", f"-I{src}"]
    options += [f"-I{toolkit}/include", f"-I{toolkit}/include/cccl", "-default-device"]
    arrays = {"options": options, "kernels": [f"mvr::cuda::{kernel}" for kernel in KERNELS]}
    head = "".join(
        "const char *const %s[] = {%s};\n" % (name, ", ".join(f'"{text}"' for text in texts))  # noqa: UP031
        for name, texts in arrays.items()
    )
    (tmp_path / "main.cpp").write_text(head + GET_FUNCTION + PROGRAM)
    link = [f"-L{project.library.parent}", "-lmvreduce", "-lnvrtc", "-ldl"]
    link += [f"-Xlinker=-rpath={folder}" for folder in (project.library.parent, toolkit / "lib64")]
    project.succeed("nvcc", "-std=c++17", f"-I{src}", "main.cpp", *link, cwd=tmp_path)
    assert project.succeed(tmp_path / "a.out") == ""
    project.need("cuda")
    assert project.succeed(tmp_path / "a.out", "call") == "50000.5"
