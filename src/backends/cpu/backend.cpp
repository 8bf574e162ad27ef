// The CPU back end: cuts a call into tasks, and runs them on OpenMP threads.
#include <backends/cpu/blocks.hpp>
#include <backends/cpu/scans.hpp>
#include <backends/cpu/threads.hpp>
#include <mvreduce/detail/abi/cpu.hpp>
#include <mvreduce/detail/numeric/integers.hpp>
#include <runtime/context.hpp>

#include <algorithm>
#include <string>
#include <vector>

namespace mvr::cpu {
namespace {

using namespace detail;
using std::int64_t;
namespace tuned = tuning::cpu;

constexpr int64_t scratch_bytes = 1 << 20;
constexpr int64_t task_accumulator_bytes = 16 << 10;  // on the stack, for a group of one part

// Cuts a batch into groups of vectors, and each group into parts along their length. The cut
// depends on the shape alone, so the number of threads does not change the bits.
class Cut {
 public:
  Cut(const Functor &functor, const Call &call) : n_(call.n), count_(call.count) {
    const int64_t accumulator_bytes = functor.accumulator(call.mode).bytes;
    const bool interleaved =
        std::any_of(call.vectors, call.vectors + functor.vectors.size, is_interleaved);
    const int64_t wanted =
        interleaved ? tuned::interleaved_vectors : chunk_elements / std::max<int64_t>(n_, 1);
    const int64_t most = std::min<int64_t>({count_, max_task_vectors, chunk_elements / functor.site,
                                            task_accumulator_bytes / accumulator_bytes});
    vectors_ = static_cast<int>(std::clamp<int64_t>(wanted, 1, most));
    chunk_ = chunk_elements / vectors_ / functor.site * functor.site;
    groups = ceil_div(count_, vectors_);

    const int64_t most_parts = std::min({ceil_div(tuned::enough_tasks, groups),
                                         n_ / ceil_div(tuned::least_task_elements, vectors_),
                                         scratch_bytes / accumulator_bytes / (groups * vectors_)});
    part_length_ = round_up(ceil_div(n_, std::max<int64_t>(most_parts, 1)), chunk_);
    parts = n_ == 0 ? 1 : static_cast<int>(ceil_div(n_, part_length_));
  }

  [[nodiscard]] Task task(int64_t group, int64_t part) const {
    const int64_t first = group * vectors_;
    return {first,
            static_cast<int>(std::min<int64_t>(vectors_, count_ - first)),
            chunk_,
            part * part_length_,
            std::min(n_, (part + 1) * part_length_),
            false};
  }

  int64_t groups;
  int parts;

 private:
  int64_t n_, count_, part_length_;
  int vectors_, chunk_;
};

void finish(const AccumulatorInfo &info, const Call &call, const Task &task,
            const char *accumulators) {
  if (call.accumulators == nullptr)
    return info.finalise(call, task.first_vector, task.vectors, accumulators);
  std::copy_n(accumulators, task.vectors * info.bytes,
              static_cast<char *>(call.accumulators) + task.first_vector * info.bytes);
}

class CpuBackend final : public Backend {
 public:
  void run(const Functor &functor, const Call &call) override {
    check_memory(functor, call);
    const Kernel &kernel = *find(functor.cpu_kernels, {call.mode, Form::strided});
    const AccumulatorInfo &info = functor.accumulator(call.mode);
    const Cut cut(functor, call);
    const double bytes = static_cast<double>(call.n + 1) * static_cast<double>(call.count) *
                         functor.vectors.size * functor.vectors[0].element_bytes;

    if (cut.parts == 1) {
      for_each_task(cut.groups, bytes, [&](int64_t group) {
        alignas(double) char accumulators[task_accumulator_bytes];
        const Task task = cut.task(group, 0);
        kernel.run(call, task, accumulators);
        finish(info, call, task, accumulators);
      });
      return;
    }
    const auto accumulators_of = [&](const Task &task, int64_t part) {
      return &scratch_[(task.first_vector * cut.parts + part * task.vectors) * info.bytes];
    };
    for_each_task(cut.groups * cut.parts, bytes, [&](int64_t i) {
      const Task task = cut.task(i / cut.parts, i % cut.parts);
      kernel.run(call, task, accumulators_of(task, i % cut.parts));
    });
    const DefaultFloatingPoint environment;
    for (int64_t group = 0; group < cut.groups; ++group) {
      const Task task = cut.task(group, 0);
      for (int part = 1; part < cut.parts; ++part) {
        info.merge(accumulators_of(task, 0), accumulators_of(task, part), task.vectors, 0);
      }
      finish(info, call, task, accumulators_of(task, 0));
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

mvr_status mvr_create_cpu(mvr_context **context) {
  return mvr::detail::create_context(__func__, context, std::make_unique<mvr::cpu::CpuBackend>);
}
