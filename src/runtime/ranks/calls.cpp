#include <runtime/checks/validate.hpp>
#include <runtime/passes.hpp>
#include <runtime/ranks/calls.hpp>
#include <runtime/ranks/windows.hpp>

#include <string>

namespace mvr::detail {
namespace {

using std::int64_t;

class CallAcross {
 public:
  CallAcross(const char *function, const mvr_context &context, const Functor &functor,
             const Call &call, const std::optional<Window> &window)
      : function_(function),
        context_(context),
        backend_(*context.backend),
        ranks_(*context.ranks),
        functor_(functor),
        call_(call),
        window_(window),
        count_(!window                ? call.count
               : call.runs != nullptr ? saturated_product(call.count / window->count, window->total)
                                      : window->total) {}

  void run() const {
    const Ranks::Admission admission = context_.admit(request(functor_, {}));
    const Call call = admission.with_first_index(call_);
    if (functor_.results.size > 0 && admission.accumulators() > 0)
      return reduce(admission, functor_, call, [&] { check(); });
    check();
    if (call.weights.count > 0) run_in_window(backend_, functor_, call, admission.window);
  }

  void run_passes() const {
    // Whether it has repeated a vector is something that a rank with no elements cannot tell.
    const bool may_choose = functor_.passes->reduce_alike;
    Span<Pass> passes = may_choose ? functor_.passes->distinct : functor_.passes->repeated;
    check_jointly(context_, [&] {
      check();
      if (call_.count > 0) backend_.check_call(functor_, call_);
    });
    const Ranks::Request first = request(*passes[0].functor, passes);
    const Ranks::Admission admission = context_.admit(first);
    if (count_ == 0) return;

    std::uint64_t *carried = nullptr;
    try {
      carried = ranks_.carried(saturated_product(count_, carried_words(functor_)));
    } catch (...) {  // the other ranks are about to make the first pass's collective
      const std::exception_ptr failure = std::current_exception();
      return reduce(admission, first.functor, call_, [&] { std::rethrow_exception(failure); });
    }
    if (may_choose && call_.count > 0) passes = passes_for(functor_, call_);
    for_each_pass(passes, admission.with_first_index(call_), 0, count_, carried,
                  [&](const Functor &pass, Call part) {
                    part.count = call_.count;
                    if (first.has_collective(pass)) return reduce(admission, pass, part, [] {});
                    run_in_window(backend_, pass, part, admission.window);
                  });
  }

 private:
  [[nodiscard]] Ranks::Request request(const Functor &functor, Span<Pass> passes) const {
    return {function_,
            functor,
            call_.length(),
            {"count", count_},
            {functor.projects ? "the weights' count" : "", call_.weights.count},
            window_,
            passes};
  }

  // A rank that holds none of a window's vectors still has its coefficients and results.
  void check() const {
    validate(functor_, call_);
    if (!window_ || count_ == 0 || call_.weights.count == 0) return;
    const Call numbers{0, count_, call_.vectors, call_.coefficients, call_.results, call_.mode};
    validate_numbers(functor_, numbers);
    backend_.check_call(functor_, numbers);
  }

  // Runs the call between `check` and its collective. If either throws, all the ranks fail.
  template <class Check>
  void reduce(const Ranks::Admission &admission, const Functor &functor, Call call,
              const Check &check) const {
    ranks_.reduce(admission, functor, [&](void *accumulators) -> Delivery {
      check();
      call.accumulators = accumulators;
      run_in_window(backend_, functor, call, admission.window);
      return {call.coefficients, call.results};
    });
  }

  const char *function_;
  const mvr_context &context_;
  Backend &backend_;
  Ranks &ranks_;
  const Functor &functor_;
  const Call &call_;
  const std::optional<Window> &window_;
  int64_t count_;  // of the global batch
};

}  // namespace

void run_across(const char *function, const mvr_context &context, const Functor &functor,
                const Call &call, const std::optional<Window> &window) {
  const CallAcross across(function, context, functor, call, window);
  functor.passes != nullptr ? across.run_passes() : across.run();
}

// Each rank totals its part of the rows, and then scans it from the totals of the ranks before it.
void scan_across(const char *function, const mvr_context &context, const Scan &scan,
                 const ScanCall &call) {
  static constexpr NumberInfo total{"total", 0};
  const Span<cuda::Kernel> kernels{scan.cuda_kernels ? &scan.cuda_kernels->messages : nullptr,
                                   scan.cuda_kernels ? 1 : 0};
  Functor of_totals{};
  of_totals.results = {&total, 1};
  of_totals.accumulators = {&scan.totals, 1};
  of_totals.cuda_kernels = &kernels;

  const bool backward = (call.flags & MVR_SCAN_BACKWARD) != 0;
  const std::string name = function + std::string(backward ? " backward" : "");
  Ranks::Request request{name.c_str(), of_totals, call.n, {"count", call.count}, {"", 1}};
  request.is_scan = true;
  request.is_backward = backward;
  const Ranks::Admission admission = context.admit(request);
  if (call.count == 0) return;
  const auto scan_with = [&](const void *before, void *totals) {
    context.backend->scan(scan, {call.n, call.count, call.x, call.y, call.flags, before, totals});
  };
  context.ranks->scan(
      admission, of_totals, backward, [&](void *totals) { scan_with(nullptr, totals); },
      [&](const void *before) { scan_with(before, nullptr); });
}

}  // namespace mvr::detail
