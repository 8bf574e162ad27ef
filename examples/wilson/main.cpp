// The pion correlator on one gauge field, from a Wilson-Dirac solve for 12 sources at once.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <numeric>
#include <stdexcept>
#include <string>

#include "solvers.hpp"

namespace wilson {
namespace {

constexpr const char *usage = R"(usage: ./run demo [OPTION]...
  --gauge FILE                 a gauge field in MILC's format; default: a seeded 8^4 field
  --kappa K                    the hopping parameter; default: 0.12
  --backend cpu|cuda           default: cuda if there is a GPU
  --solver NAME                cg (default), bicgstab, gcr or mixed
  --max-iterations N           default: 2000
  --reproducible               the same bits on any processor and any number of ranks
Under mpirun, the ranks split the lattice in time.
)";

// What is asked of |b - M x| / |b|. The normal equations lose a factor of M's condition number.
constexpr double true_tolerance = 1e-9;

using Options = std::map<std::string, std::string>;

Options parse(int argc, char **argv) {
  Options options{{"--kappa", "0.12"}, {"--solver", "cg"}, {"--max-iterations", "2000"}};
  for (int i = 1; i < argc; ++i) {
    const std::string name = argv[i];
    if (name == "--reproducible") {
      options[name] = "";
      continue;
    }
    if (options.count(name) == 0 && name != "--gauge" && name != "--backend") {
      throw std::runtime_error("unknown option " + name + "\n" + usage);
    }
    if (i + 1 == argc) throw std::runtime_error(name + " needs a value");
    options[name] = argv[++i];
  }
  return options;
}

double number(const Options &options, const std::string &name) {
  const std::string &text = options.at(name);
  char *end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (text.empty() || *end != '\0' || !std::isfinite(value)) {
    throw std::runtime_error(name + " needs a number, not '" + text + "'");
  }
  return value;
}

std::unique_ptr<Machine> choose_machine(const Options &options,
                                        [[maybe_unused]] const Ranks &ranks) {
  const std::string backend = options.count("--backend") != 0 ? options.at("--backend") : "either";
  if (backend != "cpu" && backend != "cuda" && backend != "either") {
    throw std::runtime_error("--backend is cpu or cuda, not '" + backend + "'");
  }
  try {
    if (backend != "cpu") {
#ifndef WILSON_HAS_CUDA
      throw mvr::Error(MVR_UNAVAILABLE, "this build has the CPU back end only");
#else
      std::unique_ptr<Machine> machine = make_cuda_machine(ranks.rank_on_node);
      std::printf("back end: cuda\n");
      return machine;
#endif
    }
  } catch (const mvr::Error &error) {
    if (backend == "cuda" || error.status() != MVR_UNAVAILABLE) throw;
    std::printf("no GPU (%s)\n", error.what());
  }
  std::printf("back end: cpu\n");
  return make_cpu_machine();
}

std::runtime_error no_convergence(int iterations, double residual) {
  char text[128];
  std::snprintf(text, sizeof text,
                "the solve did not converge: the residual is %.3g after %d iterations", residual,
                iterations);
  return std::runtime_error(text);
}

void run(const Options &options, const Ranks &ranks) {
  const double kappa = number(options, "--kappa"),
               most_iterations = number(options, "--max-iterations");
  const std::string &solver = options.at("--solver");
  const Gauge gauge =
      options.count("--gauge") != 0 ? read_milc(options.at("--gauge")) : seeded_gauge(8);
  const std::unique_ptr<Machine> machine = choose_machine(options, ranks);
  const mvr::Context &context = machine->context;
  const int *extent = gauge.lattice.extent;
  if (ranks.count > extent[3]) throw std::runtime_error("there are more ranks than time slices");
  if (ranks.count > 1) ranks.join(context);
  context.set_reproducible(options.count("--reproducible") != 0);
  std::printf("lattice: %dx%dx%dx%d, kappa %g, ranks %d\n", extent[0], extent[1], extent[2],
              extent[3], kappa, ranks.count);

  int iterations = 0;
  const Monitor monitor = [&](int more, double residual) {
    iterations += more;
    std::printf("iteration %4d: residual %.3e\n", iterations, residual);
    std::fflush(stdout);
    if (!std::isfinite(residual) || (iterations >= most_iterations && residual > tolerance)) {
      throw no_convergence(iterations, residual);
    }
  };
  const Operator<double> m(*machine, gauge, kappa, ranks);
  const Field<double> b = m.point_sources();
  const Field<double> x = [&] {
    if (solver == "cg") return solve_cg(m, b, monitor);
    if (solver == "bicgstab") return solve_bicgstab(m, b, monitor);
    if (solver == "gcr") return solve_gcr(m, b, monitor);
    if (solver == "mixed") return solve_mixed(m, {*machine, gauge, kappa, ranks}, b, monitor);
    throw std::runtime_error("--solver is cg, bicgstab, gcr or mixed, not '" + solver + "'");
  }();

  const Field<double> mx = m.field();
  m.apply(x, mx);
  const double residual = worst_ratio(mvr::distance2(context, mx, b), mvr::norm2(context, b));
  std::printf("iterations: %d\ntrue residual: %.3e\n", iterations, residual);
  if (!(residual <= true_tolerance)) throw no_convergence(iterations, residual);

  std::printf("spatial plaquette: %.16e\n", plaquette(gauge, false));
  std::printf("temporal plaquette: %.16e\n", plaquette(gauge, true));
  std::printf("link trace: %.16e\n", link_trace(gauge));
  for (int t = 0; t < extent[3]; ++t) {
    const std::vector<double> each_source = mvr::norm2(context, m.at_time(x, t));
    std::printf("pion %d: %.16e\n", t,
                std::accumulate(each_source.begin(), each_source.end(), 0.0));
  }
}

}  // namespace
}  // namespace wilson

int main(int argc, char **argv) try {
  if (argc == 2 && std::string(argv[1]) == "--help") {
    std::fputs(wilson::usage, stdout);
  } else {
    const wilson::Options options = wilson::parse(argc, argv);
    wilson::on_each_rank([&](const wilson::Ranks &ranks) { wilson::run(options, ranks); });
  }
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "demo: %s\n", error.what());
  return 1;
}
