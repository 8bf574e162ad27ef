"""The library's sources, compiled with a user's choice of default stream."""

from concurrent.futures import ThreadPoolExecutor

MAIN = """
#include <cstdio>
#include <mvreduce/mvreduce.hpp>
__global__ void fill_slowly(double *x) {
  for (const long long start = clock64(); clock64() - start < 100000000;) {}
  x[threadIdx.x] = 2;
}
int main() {
  const mvr::Context gpu = mvr::Context::cuda();
  const long n = 1L << 29;
  double *x;
  cudaMalloc(&x, n * sizeof *x);
  cudaMemset(x, 0, n * sizeof *x);
  for (int call = 0; call < 2; ++call) {
    std::printf("%g ", mvr::sum(gpu, mvr::Vectors{x, n})[0]);
    fill_slowly<<<1, 32>>>(x);
  }
}
"""


def test_a_null_stream_under_default_stream_per_thread(project, tmp_path):
    project.need("cuda")
    options = ["--standalone", "--shipped", "--umbrella", "mvreduce/mvreduce"]
    options += ["--functors", "sum", "--variants", "d"]
    project.succeed(*project.generator, *options, "-o", tmp_path)
    (tmp_path / "main.cu").write_text(MAIN)
    nvcc = ["nvcc", "-arch=native", "--default-stream=per-thread", "-Xcompiler=-fopenmp", "-I."]
    with ThreadPoolExecutor(4) as pool:
        sources = tmp_path.glob("*.c*")
        list(pool.map(lambda file: project.succeed(*nvcc, "-c", file, cwd=tmp_path), sources))
    project.succeed(*nvcc, *tmp_path.glob("*.o"), cwd=tmp_path)
    assert project.succeed(tmp_path / "a.out") == "0 64 "
