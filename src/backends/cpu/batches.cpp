#include <backends/cpu/batches.hpp>
#include <backends/cpu/task.hpp>
#include <backends/cpu/threads.hpp>
#include <mvreduce/detail/numeric/integers.hpp>
#include <runtime/liveness.hpp>
#include <runtime/passes.hpp>

#include <algorithm>

namespace mvr::cpu {
namespace {

using namespace detail;
using std::int64_t;
namespace tuned = tuning::cpu;

// What a thread keeps on its stack. The largest accumulator that the generator allows must fit.
constexpr int64_t task_accumulator_bytes = 32 << 10, task_carried_words = 2048;

// Cuts a batch into groups of vectors, and each group into parts along their length. The cut
// depends on the shape alone, so the number of threads does not change the bits.
class Cut {
 public:
  Cut(const Functor &functor, const Call &call, int64_t scratch_bytes)
      : n_(call.length()), count_(call.count) {
    const int64_t accumulator_bytes = functor.accumulator(call.mode).bytes;
    const bool interleaved =
        std::any_of(call.vectors, call.vectors + functor.vectors.size, is_interleaved);
    // The weights of one vector share the work on its sites.
    const int64_t wanted = functor.projects ? call.weights.count
                           : interleaved    ? tuned::interleaved_vectors
                                            : chunk_elements / std::max<int64_t>(n_, 1);
    const int64_t maximum =
        std::min<int64_t>({count_, max_task_vectors, chunk_elements / functor.site,
                           task_accumulator_bytes / accumulator_bytes});
    vectors_ = static_cast<int>(std::clamp<int64_t>(wanted, 1, maximum));
    chunk_ = chunk_elements / vectors_ / functor.site * functor.site;
    groups = ceil_div(count_, vectors_);

    // A call that is too small for threads stays whole, as it does on the short way.
    const int64_t each = std::max<int64_t>(functor.element_bytes(), 1);
    const bool is_small =
        static_cast<double>(n_) * static_cast<double>(count_ * each) < tuned::min_threaded_bytes;
    const int64_t max_parts =
        std::min({ceil_div(tuned::enough_tasks, groups),
                  is_small ? 1 : n_ / ceil_div(tuned::min_task_bytes, each * vectors_),
                  scratch_bytes / accumulator_bytes / (groups * vectors_)});
    part_length_ = round_up(ceil_div(n_, std::max<int64_t>(max_parts, 1)), chunk_);
    parts = n_ == 0 ? 1 : static_cast<int>(ceil_div(n_, part_length_));
  }

  [[nodiscard]] Task task(int64_t group, int64_t part) const {
    const int64_t first = group * vectors_;
    return {first, static_cast<int>(std::min<int64_t>(vectors_, count_ - first)), chunk_,
            part * part_length_, std::min(n_, (part + 1) * part_length_)};
  }

  int64_t groups;
  int parts;

 private:
  int64_t n_, count_, part_length_;
  int vectors_, chunk_;
};

// A call of one pass.
class Batch {
 public:
  Batch(const Functor &functor, const Call &call, int64_t scratch_bytes)
      : functor_(functor),
        call_(call),
        info_(functor.accumulator(call.mode)),
        cut_(functor, call, scratch_bytes) {}

  // For a batch that was given no scratch memory, whose groups therefore have one part.
  void run_on_this_thread() const {
    for (int64_t group = 0; group < cut_.groups; ++group) run_whole(group);
  }

  void run_on_all_threads(char *scratch) const {
    const double bytes = static_cast<double>(call_.length() + 1) *
                         static_cast<double>(call_.count) *
                         static_cast<double>(std::max<int64_t>(functor_.element_bytes(), 8));
    if (cut_.parts == 1) return for_each_task(cut_.groups, bytes, [&](int64_t i) { run_whole(i); });

    // Those of a run of vectors within the group.
    const auto accumulators_of = [&](const Task &run, int64_t part) {
      return scratch + (part * call_.count + run.first_vector) * info_.bytes;
    };
    const bool across_first = goes_across_first(functor_, call_);
    for_each_task(cut_.groups * cut_.parts, bytes, [&](int64_t i) {
      const int64_t part = across_first ? i / cut_.groups : i % cut_.parts;
      for_each_run(cut_.task(across_first ? i % cut_.groups : i / cut_.parts, part),
                   [&](const Task &run) { start(run, accumulators_of(run, part)); });
    });
    const DefaultFloatingPoint environment;
    for (int64_t group = 0; group < cut_.groups; ++group) {
      for_each_run(cut_.task(group, 0), [&](const Task &run) {
        for (int part = 1; part < cut_.parts; ++part)
          info_.merge(accumulators_of(run, 0), accumulators_of(run, part), run.vectors, 0);
        finish(run, accumulators_of(run, 0));
      });
    }
  }

 private:
  // Calls body(run) with the task cut down to each run of its live vectors.
  template <class Body>
  void for_each_run(const Task &task, const Body &body) const {
    for_each_live_run(
        functor_, call_, task.first_vector, task.vectors, [&](int64_t first, int64_t count) {
          body(Task{first, static_cast<int>(count), task.chunk, task.begin, task.end});
        });
  }

  void run_whole(int64_t group) const {
    for_each_run(cut_.task(group, 0), [&](const Task &run) {
      alignas(double) char accumulators[task_accumulator_bytes];
      start(run, accumulators);
      finish(run, accumulators);
    });
  }

  void start(const Task &task, char *accumulators) const {
    info_.reset(accumulators, task.vectors);
    run_task(functor_, call_, task, accumulators);
  }

  void finish(const Task &task, const char *accumulators) const {
    if (call_.missing != nullptr) return;
    if (call_.accumulators == nullptr)
      return info_.finalise(call_, task.first_vector, task.vectors, accumulators);
    std::copy_n(accumulators, task.vectors * info_.bytes,
                static_cast<char *>(call_.accumulators) + task.first_vector * info_.bytes);
  }

  const Functor &functor_;
  const Call &call_;
  const AccumulatorInfo &info_;
  Cut cut_;
};

void run_passes_here(Span<Pass> passes, const Call &call, int64_t first, int64_t count) {
  std::uint64_t carried[task_carried_words];
  for_each_pass(passes, call, first, count, carried, [](const Functor &pass, const Call &part) {
    Batch(pass, part, 0).run_on_this_thread();
  });
}

// Takes a few vectors through all the passes while they are in cache, and then the next few.
void run_passes(const Functor &functor, const Call &call, Scratch &scratch) {
  const Span<Pass> passes = passes_for(functor, call);
  const int64_t bytes = std::max<int64_t>(call.length(), 1) * functor.element_bytes();
  // Interleaved vectors share their cache lines, so they go together.
  const bool interleaved =
      std::any_of(call.vectors, call.vectors + functor.vectors.size, is_interleaved);
  const int64_t minimum = interleaved ? tuned::interleaved_vectors : 1;
  const auto at_most = [&](int64_t each, int64_t words) {
    return std::min(std::max(each, minimum), words / carried_words(functor));
  };

  if (bytes * minimum <= tuned::thread_cache_bytes &&
      call.count >= minimum * tuned::min_cached_batches) {
    const int64_t wanted =
        std::max(call.count / tuned::enough_tasks, tuned::min_task_bytes / bytes);
    const int64_t each =
        at_most(std::min(tuned::thread_cache_bytes / bytes, wanted), task_carried_words);
    const double all_bytes = static_cast<double>(bytes) * static_cast<double>(call.count);
    return for_each_task(ceil_div(call.count, each), all_bytes, [&](int64_t i) {
      run_passes_here(passes, call, i * each, std::min(each, call.count - i * each));
    });
  }
  const int64_t each =
      at_most(tuned::shared_cache_bytes / bytes, static_cast<int64_t>(scratch.carried.size()));
  for (int64_t first = 0; first < call.count; first += each) {
    for_each_pass(passes, call, first, std::min(each, call.count - first), scratch.carried.data(),
                  [&](const Functor &pass, const Call &part) { run_batch(pass, part, scratch); });
  }
}

}  // namespace

void run_on_this_thread(const Functor &functor, const Call &call) {
  if (functor.passes == nullptr) return Batch(functor, call, 0).run_on_this_thread();
  run_passes_here(passes_for(functor, call), call, 0, call.count);
}

void run_batch(const Functor &functor, const Call &call, Scratch &scratch) {
  if (functor.passes != nullptr) return run_passes(functor, call, scratch);
  Call flat = call;  // in which each weight of each vector counts as a vector
  flat.count *= call.weights.count;
  Batch(functor, flat, static_cast<int64_t>(scratch.accumulators.size()))
      .run_on_all_threads(scratch.accumulators.data());
}

}  // namespace mvr::cpu
