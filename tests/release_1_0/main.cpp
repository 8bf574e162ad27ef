// Frozen: see README.md.
#include <mvreduce/mvreduce.hpp>

#include <complex>
#include <cstdio>
#include <vector>

#include "mvr_steps.hpp"
#include "mvr_steps_serial.hpp"

extern "C" void from_c(void);

int main() {
  const mvr::Context cpu = mvr::Context::cpu();
  std::vector<double> p(4), x{1, 0, 0, 5};
  const mvr::Vectors ps{p.data(), 2, 2}, xs{x.data(), 2, 2};
  mvr::fill(cpu, std::vector<double>{1, 10}, ps);
  const auto step = mvr::cg_step(cpu, 2, ps, xs);
  std::printf("step: %g %g %g\n", step.xx[0], step.xx[1], step.top[1]);
  std::printf("pairs: %g\n", mvr::block_weighted(cpu, ps, xs)[2]);
  const double a[] = {1, -1};
  mvr::block_axpy(cpu, a, 2, ps, mvr::Vectors{x.data(), 2});
  std::printf("block_axpy: %g %g\n", x[0], x[1]);

  const float single[] = {1, 2, 7, 7};
  const auto apart = mvr::normalise(cpu, mvr::Vectors{single, 4}, mvr::Vectors{p.data(), 4});
  std::printf("apart: %g %d\n", apart.norm[0], static_cast<int>(apart.site[0]));
  std::vector<double> gaps{3, 0, 4, 0};
  mvr::carry_on(cpu, mvr::Vectors{gaps.data(), 4}, mvr::Vectors{gaps.data(), 4});
  std::printf("scan: %g %g\n", gaps[1], mvr::mean(cpu, mvr::interleaved(gaps.data(), 2, 2))[1]);
  std::printf("template: %g %d %d %g\n", weighted_d_serial(4, p.data(), p.data()), is_complex_d,
              is_complex_z, cg_step_d_terms(1, 2));

  std::vector<std::complex<double>> z;
  for (int i = 1; i <= 5000; ++i) z.emplace_back(1.0 / i, i % 7 - 3.1);
  cpu.set_reproducible(true);
  const mvr::Vectors zs{z.data(), 5000};
  std::printf("bits: %a %a\n", mvr::dotu(cpu, zs, zs)[0].imag(), mvr::nrm2(cpu, zs)[0]);
  try {
    (void)mvr::dotc(cpu, zs, mvr::Vectors{z.data(), 4});
  } catch (const mvr::Error &error) {
    std::printf("error: %d\n", static_cast<int>(error.status()));
  }
  from_c();
}
