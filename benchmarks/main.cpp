#include <algorithm>
#include <cstdio>
#include <fstream>
#include <stdexcept>

#include "harness/options.hpp"
#include "harness/report.hpp"
#include "jobs/blocks.hpp"
#include "jobs/functor.hpp"
#include "jobs/host_arrays.hpp"
#include "jobs/solve.hpp"

namespace bench {
namespace {

std::unique_ptr<Machine> choose_machine(const std::string &backend) {
  if (backend == "cpu") return make_cpu_machine();
  try {
    mvr::Context::cuda();
  } catch (const mvr::Error &error) {
    if (!backend.empty() || error.status() != MVR_UNAVAILABLE) throw;
    return make_cpu_machine();
  }
#ifdef BENCH_HAS_CUDA
  return make_cuda_machine();
#else
  throw std::runtime_error("the benchmark was built without cuBLAS, which it needs on the GPU");
#endif
}

void time_on_gpu([[maybe_unused]] Pool &pool, const Options &options,
                 [[maybe_unused]] Table &table) {
  if (options.solves.empty() && options.blocks.empty() && options.host_bytes == 0) return;
  if (!pool.machine.is_gpu())
    throw std::runtime_error("--solve, --blocks and --host-arrays need a GPU");
#ifdef BENCH_HAS_CUDA
  for (const std::int64_t side : options.solves)
    table.add(time_cg_solve(static_cast<int>(side), pool.limits));
  if (options.host_bytes > 0) {
    for (const Line &line : time_host_arrays(pool, options.host_bytes)) table.add(line);
  }
  for (const std::string &variant : options.variants) {
    if (variant.size() > 1) continue;  // there are no block forms of integers
    for (const bool updates : {false, true}) {
      for (const Shape &shape : options.shapes) {
        for (const Shape &block : options.blocks) {
          table.add(time_block(pool, {variant[0], updates, shape.n, block.n, block.count}));
        }
      }
    }
  }
#endif
}

void time_row(Pool &pool, const Row &row, const Options &options, Table &table) {
  for (const std::string &layout : options.layouts) {
    for (const Shape &shape : options.shapes) {
      FunctorJob job(pool, row, shape, layout);
      if (job.fits() && shape.n % row.site == 0) {
        table.add(job.run(options.peers));
        continue;
      }
      std::printf("%s_%s %lldx%lld is left out: %s\n", row.functor.c_str(), row.variant.c_str(),
                  static_cast<long long>(shape.n), static_cast<long long>(shape.count),
                  job.fits() ? "n is not a whole number of sites" : "it needs a larger --pool");
    }
  }
}

void run(const Options &options) {
  if (!std::ofstream(options.json, std::ios::app))
    throw std::runtime_error("cannot write " + options.json);
  const std::unique_ptr<Machine> machine = choose_machine(options.backend);
  Pool pool(*machine, options.pool_bytes);
  Table table;
  for (std::int64_t pass = 1; pass <= options.passes; ++pass) {
    if (pass > 1) pool.tighten_limits();
    table.start_pass(pass == options.passes);
    if (pass == options.passes) print_heading(machine->name(), pool.limits);
    time_on_gpu(pool, options, table);
    for (const std::string &functor : options.functors) {
      for (const std::string &variant : options.variants) {
        for (const Row &row : rows()) {
          if (row.functor == functor && row.variant == variant) time_row(pool, row, options, table);
        }
      }
    }
  }
  const std::vector<Line> &lines = table.lines();
  print_summary(lines);
  if (!(std::ofstream(options.json)
        << to_json(machine->name(), pool.limits, lines) << std::flush)) {
    throw std::runtime_error("cannot write " + options.json);
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char **argv) try {
  const bench::Options options = bench::parse_options({argv + 1, argv + argc});
  if (options.help) {
    std::fputs(bench::usage, stdout);
  } else {
    bench::run(options);
  }
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "bench: %s\n", error.what());
  return 1;
}
