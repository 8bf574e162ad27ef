// Meson correlators on one gauge field, from a Wilson-Dirac solve for 12 sources at once,
// or the solutions of the shifted normal equations.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <optional>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>

#include "measurements.hpp"
#include "solvers.hpp"

namespace wilson {
namespace {

constexpr const char *usage = R"(usage: ./run demo [OPTION]...
  --gauge FILE                 a MILC, ILDG, SciDAC or NERSC file; default: a seeded 8^4 field
  --kappa K                    the hopping parameter; default: 0.12
  --backend cpu|cuda           default: cuda if there is a GPU
  --solver NAME                cg (default), bicgstab, gcr, mixed or multishift
  --sloppy single|half|fixed16 the storage in which mixed iterates; default: single
  --shifts A,B,...             for multishift, which solves (M^H M + shift) x = source for each
  --mesons P                   also the 16 meson channels, at each momentum with p^2 <= P
  --max-iterations N           default: 2000
  --reproducible               the same bits on any processor and any number of ranks
Under mpirun, the ranks split the lattice in time.
)";

// What is asked of |b - M x| / |b|. The normal equations lose a factor of M's condition number.
constexpr double true_tolerance = 1e-9;

using Options = std::map<std::string, std::string>;

Options parse(int argc, char **argv) {
  Options options{{"--kappa", "0.12"}, {"--max-iterations", "2000"}};
  const std::set<std::string> without_default{"--gauge",  "--backend", "--solver",
                                              "--sloppy", "--shifts",  "--mesons"};
  for (int i = 1; i < argc; ++i) {
    const std::string name = argv[i];
    if (name == "--reproducible") {
      options[name] = "";
      continue;
    }
    if (options.count(name) == 0 && without_default.count(name) == 0) {
      throw std::runtime_error("unknown option " + name + "\n" + usage);
    }
    if (i + 1 == argc) throw std::runtime_error(name + " needs a value");
    options[name] = argv[++i];
  }
  const bool is_sloppy = !options.try_emplace("--sloppy", "single").second;
  options.try_emplace("--solver", is_sloppy ? "mixed" : "cg");
  if (is_sloppy && options["--solver"] != "mixed")
    throw std::runtime_error("--sloppy is only for --solver mixed");
  return options;
}

std::optional<double> to_number(const std::string &text) {
  char *end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (text.empty() || *end != '\0' || !std::isfinite(value)) return std::nullopt;
  return value;
}

double number(const Options &options, const std::string &name) {
  const std::string &text = options.at(name);
  if (const std::optional<double> value = to_number(text)) return *value;
  throw std::runtime_error(name + " needs a number, not '" + text + "'");
}

struct Shift {
  std::string as_typed;
  double value;
};

// In the order given. There are none unless the solver is multishift.
std::vector<Shift> parse_shifts(const Options &options) {
  const bool is_needed = options.at("--solver") == "multishift";
  if (options.count("--shifts") == 0) {
    if (is_needed) throw std::runtime_error("--solver multishift needs --shifts A,B,...");
    return {};
  }
  if (!is_needed) throw std::runtime_error("--shifts is only for --solver multishift");
  const std::string &list = options.at("--shifts");
  std::istringstream words(list + ",");
  std::vector<Shift> shifts;
  for (std::string word; std::getline(words, word, ',');) {
    const std::optional<double> value = to_number(word);
    if (!value || *value < 0) {
      throw std::runtime_error(std::string("--shifts needs numbers of at least 0, and '")
                                   .append(word)
                                   .append("' in '")
                                   .append(list)
                                   .append("' is not one"));
    }
    shifts.push_back({word, *value});
  }
  return shifts;
}

// The greatest squared momentum, if mesons are wanted.
std::optional<int> parse_mesons(const Options &options) {
  constexpr int most = 100;
  if (options.count("--mesons") == 0) return std::nullopt;
  if (options.at("--solver") == "multishift")
    throw std::runtime_error("--mesons needs a propagator, which multishift does not give");
  const double square = number(options, "--mesons");
  if (square < 0 || square > most || square != std::floor(square)) {
    throw std::runtime_error("--mesons needs a whole number from 0 to 100, not '" +
                             options.at("--mesons") + "'");
  }
  return static_cast<int>(square);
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

// Prints how far A x is from b, and refuses a solution for which that is too far.
void accept(int iterations, double true_residual) {
  std::printf("iterations: %d\ntrue residual: %.3e\n", iterations, true_residual);
  if (!(true_residual <= true_tolerance)) throw no_convergence(iterations, true_residual);
}

void print_gauge(const Gauge &gauge) {
  std::printf("spatial plaquette: %.16e\n", plaquette(gauge, false));
  std::printf("temporal plaquette: %.16e\n", plaquette(gauge, true));
  std::printf("link trace: %.16e\n", link_trace(gauge));
}

// The largest |b - (M^H M + shift) x| / |b| among all shifts and sources, or NaN.
double shifted_residual(const Operator<double> &m, const Field<double> &b,
                        const std::map<double, Field<double>> &solutions) {
  const mvr::Context &context = m.machine.context;
  const Field<double> mx = m.field(), ax = m.field();
  const std::vector<double> bb = mvr::norm2(context, b);
  double worst = 0;
  for (const auto &[shift, x] : solutions) {
    m.apply(x, mx);
    m.adjoint(mx, ax);
    mvr::axpy(context, shift, x, ax);
    const double residual = worst_ratio(mvr::distance2(context, ax, b), bb);
    if (residual > worst || std::isnan(residual)) worst = residual;
  }
  return worst;
}

void run(const Options &options, const Ranks &ranks) {
  const double kappa = number(options, "--kappa"),
               most_iterations = number(options, "--max-iterations");
  const std::string &solver = options.at("--solver");
  const std::vector<Shift> shifts = parse_shifts(options);
  const std::optional<int> most_momentum = parse_mesons(options);
  const Gauge gauge =
      options.count("--gauge") != 0 ? read_gauge(options.at("--gauge")) : seeded_gauge(8);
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
  if (solver == "multishift") {
    std::set<double> values;
    for (const Shift &shift : shifts) values.insert(shift.value);
    const auto solutions = solve_multishift(m, b, values, monitor);
    accept(iterations, shifted_residual(m, b, solutions));
    print_gauge(gauge);
    for (const Shift &shift : shifts) {
      std::printf("shift %s: %.16e\n", shift.as_typed.c_str(),
                  total_norm2(context, solutions.at(shift.value)));
    }
    return;
  }

  const Field<double> x = [&] {
    if (solver == "cg") return solve_cg(m, b, monitor);
    if (solver == "bicgstab") return solve_bicgstab(m, b, monitor);
    if (solver == "gcr") return solve_gcr(m, b, monitor);
    if (solver == "mixed") {
      const std::string &sloppy = options.at("--sloppy");
      if (sloppy == "single")
        return solve_mixed<mvr_wc>(m, {*machine, gauge, kappa, ranks}, b, monitor);
      if (sloppy == "half")
        return solve_mixed<mvr_wh>(m, {*machine, gauge, kappa, ranks}, b, monitor);
      if (sloppy == "fixed16")
        return solve_mixed<mvr_wq>(m, {*machine, gauge, kappa, ranks}, b, monitor);
      throw std::runtime_error("--sloppy is single, half or fixed16, not '" + sloppy + "'");
    }
    throw std::runtime_error("--solver is cg, bicgstab, gcr, mixed or multishift, not '" + solver +
                             "'");
  }();

  const Field<double> mx = m.field();
  m.apply(x, mx);
  accept(iterations, worst_ratio(mvr::distance2(context, mx, b), mvr::norm2(context, b)));
  print_gauge(gauge);
  print_pion(m, gauge.lattice, x);
  if (most_momentum) print_mesons(m, gauge.lattice, x, *most_momentum);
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
