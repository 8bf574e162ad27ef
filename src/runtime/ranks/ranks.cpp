#include <runtime/checks/validate.hpp>
#include <runtime/errors.hpp>
#include <runtime/ranks/ranks.hpp>

#include <algorithm>
#include <utility>

namespace mvr::detail {

Ranks::Admission Ranks::admit(const Request &request, bool is_reproducible, bool is_checked) {
  const Functor &functor = request.functor;
  const bool reduces = functor.results.size > 0;
  std::exception_ptr bad_size;
  attempt(bad_size, [&] {
    check_size(request.rows.name, request.rows.value);
    check_size(request.columns.name, request.columns.value);
  });
  std::exception_ptr refusal = std::exchange(refusal_of_next_, nullptr);
  if (!refusal) refusal = bad_size;
  const bool asks_for_index = functor.uses_index && stated_first_index < 0;
  if (asks_for_index && request.window) {
    attempt(refusal, [] {
      refuse("the functor uses index(), so in a window the rank's first index must be stated");
    });
  }

  Admission admission;
  admission.n = std::max<std::int64_t>(request.n, 0);
  admission.window = request.window.value_or(Window{});
  if (functor.uses_index && !asks_for_index) admission.first_index = stated_first_index;
  Signature &signature = admission.signature;
  if (reduces) {
    signature.set_function(request.function);
    signature.rows = request.rows.value;
    signature.columns = request.columns.value;
    signature.window_total = admission.window.total;
    signature.is_reproducible = is_reproducible;
    signature.accumulator_bytes = static_cast<std::int32_t>(admission.accumulator(functor).bytes);
    // Each pass needs the collective of the one before it, so none of them can be deferred.
    signature.is_started =
        !request.is_scan && std::exchange(defers_next_, false) && request.passes.size == 0;
    signature.is_withdrawn = refusal != nullptr;
  } else {  // of a call that only writes vectors, the ranks share nothing but the indices
    signature.set_function("a functor that uses index() and has no result");
  }

  // A collective that throws here does so on every rank, and none goes on to the next.
  attempt(refusal, [&] {
    if (reduces || asks_for_index) start_call();
    if (reduces && is_checked) compare_calls(signature);
    if (asks_for_index && !request.window) find_first_index(admission);
    if (signature.is_withdrawn && (bad_size || admission.accumulators() > 0))
      withdraw(admission, request, !bad_size);
  });
  if (refusal) std::rethrow_exception(refusal);
  return admission;
}

void Ranks::skip_next() {
  defers_next_ = false;
  refusal_of_next_ = nullptr;
}

void Ranks::wait() {
  defers_next_ = false;
  end_deferred();
}

}  // namespace mvr::detail
