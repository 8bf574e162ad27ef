// What generated entry points call: checks a call, and takes it to the back end and across ranks.
#include <runtime/blocks.hpp>
#include <runtime/context.hpp>
#include <runtime/validate.hpp>
#include <mvreduce/detail/abi/cpu.hpp>
#include <mvreduce/detail/abi/cuda.hpp>

#include <string>

namespace mvr::detail {
namespace {

using std::int64_t;

// The functor, pointing to the kernels of the context's mode.
Functor in_mode(Functor functor, const mvr_context &context) {
  if (context.reproducible) ++functor.cpu;
  if (context.reproducible && functor.cuda != nullptr) ++functor.cuda;
  return functor;
}

void run_here(Backend &backend, const Functor &functor, const Call &call) {
  validate(functor, call);
  if (call.count > 0) backend.run(functor, call);
}

void run_across(Ranks &ranks, Backend &backend, const Functor &functor, Call call) {
  check_size("count", call.count);
  if (functor.uses_index) call.first_index = ranks.first_index(call.n);
  if (functor.results.size == 0 || call.count == 0) return run_here(backend, functor, call);
  ranks.reduce(backend, functor.name, {functor, call.count}, [&](HostTotals &totals) {
    call.totals = totals.at(0);
    run_here(backend, functor, call);
    totals.remember(backend, call);
  });
}

class Pairs {
 public:
  Pairs(const mvr_context &context, const Functor &functor, const BlockCall &call)
      : context_(context), backend_(*context.backend), functor_(functor), call_(call) {}

  void run() const {
    if (!context_.ranks || call_.m <= 0 || call_.k <= 0) return run_here(0, nullptr);
    check_size("m", call_.m);  // which size the message
    check_size("k", call_.k);
    Ranks &ranks = *context_.ranks;
    const int64_t first_index = functor_.uses_index ? ranks.first_index(call_.n) : 0;
    ranks.reduce(backend_, functor_.name, {functor_, call_.m, call_.k, call_.ld},
                 [&](HostTotals &totals) {
                   run_here(first_index, &totals);
                   totals.remember(backend_, {call_.n, 0, nullptr, nullptr, &call_.matrix});
                 });
  }

 private:
  // The all-pairs kernels have plain sums, and finalise what they can reach. For all else, each
  // column is a batch with one y.
  void run_here(int64_t first_index, HostTotals *totals) const {
    validate(functor_.vectors.data, functor_.results[0].name, call_);
    if (call_.m == 0 || call_.k == 0) return;
    backend_.check_numbers(functor_.results[0].name, call_.matrix);
    const bool streams_x = call_.n > 0 && backend_.streams(x().name, call_.x, call_.m);
    const bool streams_y = call_.n > 0 && backend_.streams(y().name, call_.y, call_.k);
    if (context_.reproducible || streams_x || streams_y || (totals && !functor_.is_inner_product)) {
      for (int64_t j = 0; j < call_.k; ++j) run_column(j, first_index, totals);
    } else if (totals) {  // a plain sum is its own accumulator
      backend_.all_pairs(functor_,
                         {call_.n, call_.m, call_.k, call_.x, call_.y, totals->at(0), call_.m});
    } else {
      backend_.all_pairs(functor_, call_);
    }
  }

  void run_column(int64_t j, int64_t first_index, HostTotals *totals) const {
    const BlockCall column = panel(call_, x(), functor_.results[0].words, 0, j, call_.m, 1);
    const VectorArgument vectors[] = {
        column.x, {call_.n > 0 ? column.y.pointer(0) : nullptr, column.y.inc, 0, false}};
    backend_.run(functor_, {call_.n, call_.m, vectors, nullptr, &column.matrix, first_index,
                            totals ? totals->at(j * call_.m) : nullptr});
  }

  [[nodiscard]] const VectorInfo &x() const { return functor_.vectors[0]; }
  [[nodiscard]] const VectorInfo &y() const { return functor_.vectors[1]; }

  const mvr_context &context_;
  Backend &backend_;
  const Functor &functor_;
  const BlockCall &call_;
};

void check_scan(const mvr_context &context, const Scan &scan, const ScanCall &call) {
  if ((call.flags & ~(MVR_SCAN_EXCLUSIVE | MVR_SCAN_BACKWARD)) != 0) {
    refuse("flags is " + std::to_string(call.flags) + ", which has a bit of no meaning");
  }
  if (context.ranks) refuse("context has a communicator, and scans do not cross ranks");
  if (context.reproducible && !scan.is_exact) {
    refuse("context is reproducible, but this scan rounds, and would differ between processors");
  }
  const VectorInfo infos[] = {{"x", scan.element_bytes, scan.alignment, false},
                              {"y", scan.element_bytes, scan.alignment, true}};
  const VectorArgument vectors[] = {call.x, call.y};
  Functor as_copy{};
  as_copy.vectors = {infos, 2};
  validate(as_copy, {call.n, call.count, vectors, nullptr, nullptr});
}

}  // namespace

mvr_status run(mvr_context *context, const Functor &functor, const Call &call) noexcept {
  return guarded(functor.name, [&] {
    const Functor chosen = in_mode(functor, checked(context));
    if (context->ranks) return run_across(*context->ranks, *context->backend, chosen, call);
    run_here(*context->backend, chosen, call);
  });
}

mvr_status run_all_pairs(mvr_context *context, const Functor &functor,
                         const BlockCall &call) noexcept {
  return guarded(functor.name, [&] {
    const Functor chosen = in_mode(functor, checked(context));
    Pairs(*context, chosen, call).run();
  });
}

mvr_status run_scan(mvr_context *context, const Scan &scan, const ScanCall &call) noexcept {
  return guarded(scan.name, [&] {
    check_scan(checked(context), scan, call);
    if (call.n == 0 || call.count == 0) return;
    context->backend->check_vectors("x", call.x, call.count);
    context->backend->check_vectors("y", call.y, call.count);
    ScanCall forward = call;
    if ((call.flags & MVR_SCAN_BACKWARD) != 0) {  // a negative inc reverses a vector
      forward.x.inc = -call.x.inc;
      forward.y.inc = -call.y.inc;
    }
    context->backend->scan(scan, forward);
  });
}

}  // namespace mvr::detail
