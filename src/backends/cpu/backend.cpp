// The CPU back end: checks where a call's arguments lie, and hands it to the code for its kind.
#include <backends/cpu/batches.hpp>
#include <backends/cpu/blocks.hpp>
#include <backends/cpu/scans.hpp>
#include <runtime/context.hpp>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <string>

namespace mvr::cpu {
namespace {

using namespace detail;
using std::int64_t;

#ifdef __x86_64__
bool has_f16c() {
  static const bool has = [] {
    unsigned a = 0, b = 0, features = 0, d = 0;
    __get_cpuid(1, &a, &b, &features, &d);
    return (features & bit_F16C) != 0 && __builtin_cpu_supports("avx");
  }();
  return has;
}
#endif

class CpuBackend final : public Backend {
 public:
  void run(const Functor &functor, const Call &call) override {
    check_call(functor, call);
    run_batch(functor, call, scratch_);
  }

  void all_pairs(const Functor &functor, const BlockCall &call) override {
    cpu::all_pairs(functor, call, scratch_.accumulators);
  }

  void block_axpy(const VectorInfo &info, const BlockCall &call, bool /*in_order*/) override {
    check_numbers("a", call.matrix);
    cpu::block_axpy(info, call);
  }

  void scan(const Scan &scan, const ScanCall &call) override { cpu::scan(scan, call); }

  void check_call(const Functor &functor, const Call &call) const override {
#ifdef __x86_64__
    if (functor.converts_halves && !has_f16c())
      throw Error(MVR_UNAVAILABLE, "half storage needs a processor with F16C");
#endif
    for (int i = 0; call.n > 0 && i < functor.vectors.size; ++i) {
      check_vectors(functor.vectors[i].name, call.vectors[i], call.fields());
    }
    if (functor.projects && call.length() > 0)
      check_numbers("the weights' pointer", call.weights.data);
    for (int i = 0; i < functor.coefficients.size; ++i) {
      check_numbers(functor.coefficients[i].name, call.coefficients[i].data);
    }
    for (int i = 0; i < functor.results.size; ++i) {
      check_numbers(functor.results[i].name, call.results[i]);
    }
  }

  void check_vectors(const char *name, const VectorArgument &x, int64_t count) const override {
    for (int64_t v = 0; v < x.pointers(count); ++v) {
      if (is_device_memory(x.pointer(v))) {
        refuse(name_of(name, x, v) + " is in device memory, but the context is a CPU context");
      }
    }
  }

  bool needs_staging(const char *name, const VectorArgument &x, int64_t count) const override {
    check_vectors(name, x, count);
    return false;
  }

  void check_numbers(const char *name, const void *numbers) const override {
    check_vectors(name, {numbers, 1, 0, false}, 1);
  }

  void copy(const Copy &copy) override { copy.on_host(); }
  void synchronize() override {}
  void set_stream(void * /*stream*/) override {
    refuse("context is a CPU context, which has no stream");
  }
  void allow_host_vectors(bool /*allowed*/) override {}

 private:
  Scratch scratch_;
};

}  // namespace
}  // namespace mvr::cpu

mvr_status mvr_create_cpu(mvr_context **context) {
  return mvr::detail::create_context(__func__, context, std::make_unique<mvr::cpu::CpuBackend>);
}
