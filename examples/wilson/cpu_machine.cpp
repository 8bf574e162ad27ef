#include <cstdlib>
#include <cstring>
#include <new>

#include "machine.hpp"

namespace wilson {
namespace {

template <bool Adjoint, class R>
void apply_everywhere(const Dirac<R> &m, const Complex<R> *in, Complex<R> *out) {
#pragma omp parallel for
  for (int first = 0; first < m.sites; first += group_size) {
    for (int source = 0; source < sources; ++source) {
      for (int site = first; site < first + group_size; ++site)
        m.template at<Adjoint>(source, site, in, out);
    }
  }
}

class CpuMachine final : public Machine {
 public:
  CpuMachine() : Machine(mvr::Context::cpu()) {}

  std::shared_ptr<void> allocate(std::size_t bytes, const void *values) override {
    std::shared_ptr<void> memory(std::calloc(bytes, 1), std::free);
    if (!memory) throw std::bad_alloc();
    if (values != nullptr) std::memcpy(memory.get(), values, bytes);
    return memory;
  }

  void copy(void *to, const void *from, std::size_t bytes) override {
    std::memcpy(to, from, bytes);
  }

  void apply(const Dirac<float> &m, bool adjoint, const Complex<float> *in,
             Complex<float> *out) override {
    adjoint ? apply_everywhere<true>(m, in, out) : apply_everywhere<false>(m, in, out);
  }
  void apply(const Dirac<double> &m, bool adjoint, const Complex<double> *in,
             Complex<double> *out) override {
    adjoint ? apply_everywhere<true>(m, in, out) : apply_everywhere<false>(m, in, out);
  }

  std::function<void()> record(const std::function<void()> &work) override { return work; }
};

}  // namespace

std::unique_ptr<Machine> make_cpu_machine() { return std::make_unique<CpuMachine>(); }

}  // namespace wilson
