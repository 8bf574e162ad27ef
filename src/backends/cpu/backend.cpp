// The CPU back end: cuts a call into tasks, and runs them on OpenMP threads.
#include <mvreduce/detail/numeric/integers.hpp>
#include <runtime/backend.hpp>
#include <runtime/errors.hpp>
#include <backends/cpu/blocks.hpp>
#include <backends/cpu/scans.hpp>
#include <mvreduce/detail/abi/cpu.hpp>
#include <backends/cpu/threads.hpp>

#include <algorithm>
#include <string>
#include <vector>

namespace mvr::cpu {
namespace {

using namespace detail;
using std::int64_t;

constexpr int64_t scratch_bytes = 1 << 20;
constexpr int64_t task_totals_bytes = 16 << 10;  // on the stack, for a task that has no partners
constexpr int64_t enough_tasks = 512;            // to balance any likely number of threads
constexpr int64_t least_task_elements = 1024;
constexpr int interleaved_vectors = 16;  // a cache line of floats

// The cut depends on the shape alone, so the number of threads does not change the bits.
class Cut {
 public:
  Cut(const Functor &functor, const Call &call) : n_(call.n), count_(call.count) {
    const auto totals_bytes = static_cast<int64_t>(functor.cpu->totals_bytes);
    const bool interleaved =
        std::any_of(call.vectors, call.vectors + functor.vectors.size, is_interleaved);
    const int64_t wanted =
        interleaved ? interleaved_vectors : window_elements / std::max<int64_t>(n_, 1);
    const int64_t most =
        std::min<int64_t>({count_, max_task_vectors, window_elements / functor.site,
                           task_totals_bytes / totals_bytes});
    vectors_ = static_cast<int>(std::clamp<int64_t>(wanted, 1, most));
    chunk_ = window_elements / vectors_ / functor.site * functor.site;
    groups = ceil_div(count_, vectors_);

    const int64_t most_shares =
        std::min({ceil_div(enough_tasks, groups), n_ / ceil_div(least_task_elements, vectors_),
                  scratch_bytes / totals_bytes / (groups * vectors_)});
    share_length_ = round_up(ceil_div(n_, std::max<int64_t>(most_shares, 1)), chunk_);
    shares = n_ == 0 ? 1 : static_cast<int>(ceil_div(n_, share_length_));
  }

  [[nodiscard]] Task task(int64_t group, int64_t share) const {
    const int64_t first = group * vectors_;
    return {first,
            static_cast<int>(std::min<int64_t>(vectors_, count_ - first)),
            chunk_,
            share * share_length_,
            std::min(n_, (share + 1) * share_length_),
            false};
  }

  int64_t groups;
  int shares;

 private:
  int64_t n_, count_, share_length_;
  int vectors_, chunk_;
};

void finish(const Kernels &kernels, const Call &call, const Task &task, const char *totals) {
  if (call.totals == nullptr) return kernels.finish(call, task.first_vector, task.vectors, totals);
  std::copy_n(totals, task.vectors * kernels.totals_bytes,
              static_cast<char *>(call.totals) + task.first_vector * kernels.totals_bytes);
}

class CpuBackend final : public Backend {
 public:
  void run(const Functor &functor, const Call &call) override {
    check_memory(functor, call);
    const Kernels &kernels = *functor.cpu;
    const Cut cut(functor, call);
    const double bytes = static_cast<double>(call.n + 1) * static_cast<double>(call.count) *
                         functor.vectors.size * functor.vectors[0].element_bytes;

    if (cut.shares == 1) {
      for_each_task(cut.groups, bytes, [&](int64_t group) {
        alignas(double) char totals[task_totals_bytes];
        const Task task = cut.task(group, 0);
        kernels.reduce(call, task, totals);
        finish(kernels, call, task, totals);
      });
      return;
    }
    const auto totals_of = [&](const Task &task, int64_t share) {
      return &scratch_[(task.first_vector * cut.shares + share * task.vectors) *
                       kernels.totals_bytes];
    };
    for_each_task(cut.groups * cut.shares, bytes, [&](int64_t i) {
      const Task task = cut.task(i / cut.shares, i % cut.shares);
      kernels.reduce(call, task, totals_of(task, i % cut.shares));
    });
    for (int64_t group = 0; group < cut.groups; ++group) {
      const Task task = cut.task(group, 0);
      for (int share = 1; share < cut.shares; ++share) {
        kernels.merge(totals_of(task, 0), totals_of(task, share), task.vectors, 0);
      }
      finish(kernels, call, task, totals_of(task, 0));
    }
  }

  void all_pairs(const Functor &functor, const BlockCall &call) override {
    cpu::all_pairs(functor, call, scratch_);
  }

  void block_axpy(const VectorInfo &info, const BlockCall &call, bool /*in_order*/) override {
    check_numbers("a", call.matrix);
    cpu::block_axpy(info, call);
  }

  void scan(const Scan &scan, const ScanCall &call) override { cpu::scan(scan, call); }

  void check_vectors(const char *name, const VectorArgument &x, int64_t count) const override {
    for (int64_t v = 0; v < x.pointers(count); ++v) {
      if (is_device_memory(x.pointer(v))) {
        refuse(name_of(name, x, v) + " is in device memory, but the context is a CPU context");
      }
    }
  }

  bool streams(const char *name, const VectorArgument &x, int64_t count) const override {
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
  void check_memory(const Functor &functor, const Call &call) const {
    for (int i = 0; call.n > 0 && i < functor.vectors.size; ++i) {
      check_vectors(functor.vectors[i].name, call.vectors[i], call.count);
    }
    for (int i = 0; i < functor.coefficients.size; ++i) {
      check_numbers(functor.coefficients[i].name, call.coefficients[i].data);
    }
    for (int i = 0; i < functor.results.size; ++i) {
      check_numbers(functor.results[i].name, call.results[i]);
    }
  }

  std::vector<char> scratch_ = std::vector<char>(scratch_bytes);
};

}  // namespace
}  // namespace mvr::cpu

std::unique_ptr<mvr::detail::Backend> mvr::detail::make_cpu_backend() {
  return std::make_unique<cpu::CpuBackend>();
}
