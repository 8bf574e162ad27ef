#include <cstdlib>
#include <cstring>
#include <new>

#include "machine.hpp"

namespace wilson {
namespace {

template <bool Adjoint, class P>
void apply_everywhere(const Dirac<P> &m, const void *in, void *out) {
#pragma omp parallel for
  for (int first = 0; first < m.sites; first += group_size) {
    for (int source = 0; source < sources; ++source) {
      for (int site = first; site < first + group_size; ++site)
        m.template at<Adjoint>(source, site, static_cast<const Variant<P> *>(in),
                               static_cast<Variant<P> *>(out));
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

  void apply(const AnyDirac &any, bool adjoint, const void *in, void *out) override {
    std::visit(
        [&](const auto &m) {
          adjoint ? apply_everywhere<true>(m, in, out) : apply_everywhere<false>(m, in, out);
        },
        any);
  }

  std::function<void()> record(const std::function<void()> &work) override { return work; }
};

}  // namespace

std::unique_ptr<Machine> make_cpu_machine() { return std::make_unique<CpuMachine>(); }

}  // namespace wilson
