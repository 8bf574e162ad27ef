#include <runtime/checks/validate.hpp>
#include <runtime/context.hpp>
#include <runtime/ranks/windows.hpp>

#include <algorithm>
#include <string>
#include <utility>

namespace mvr::detail {

using std::int64_t;

std::optional<Window> take_window(mvr_context *context) {
  return context != nullptr && context->window ? std::exchange(context->window, std::nullopt)
                                               : std::nullopt;
}

void refuse_any_window() {
  refuse(
      "mvr_in_window is for a functor of vectors, for a projection's block form with runs, and for "
      "mvr_block_products");
}

void check_window(const mvr_context &context, const Window &window) {
  check_size("count", window.count);
  if (window.count > window.total - window.first) {
    refuse("the window has " + std::to_string(window.count) + " vectors from " +
           std::to_string(window.first) + " on, but its total is " + std::to_string(window.total));
  }
  if (!context.ranks && !window.is_whole())
    refuse("context has no communicator, so its window must be the whole batch");
}

void check_sets(const Weights &weights, const Window &window) {
  if (weights.sets > 1 && window.total % weights.sets != 0)
    refuse("with runs, the window's total must be a multiple of the weights' sets");
}

Weights in_window(Weights weights, const Window &window) {
  weights.window_first = window.first;
  weights.window_count = window.count;
  return weights;
}

// With runs, the coefficients of each field's own slices lie apart from those of the next field.
void run_in_window(Backend &backend, const Functor &functor, const Call &call,
                   const Window &window) {
  if (call.count == 0) return;
  if (window.is_whole()) return backend.run(functor, call);
  const bool are_shared =
      std::all_of(call.coefficients, call.coefficients + functor.coefficients.size,
                  [](const CoefficientArgument &c) { return c.stride == 0; });
  CoefficientArgument coefficients[max_operands];
  Call part = call;
  part.count = are_shared ? call.count : window.count;
  part.coefficients = coefficients;
  part.weights = in_window(call.weights, window);
  for (; part.first_vector < call.count; part.first_vector += part.count) {
    const int64_t global = part.first_vector / window.count * window.total + window.first;
    for (int i = 0; i < functor.coefficients.size; ++i)
      coefficients[i] = call.coefficients[i].from(global, functor.coefficients[i].words);
    if (call.accumulators != nullptr) {
      part.accumulators = static_cast<char *>(call.accumulators) +
                          part.first_vector * window.inner * functor.accumulator(call.mode).bytes;
    }
    backend.run(functor, part);
  }
}

}  // namespace mvr::detail

mvr_status mvr_in_window(mvr_context *context, int64_t first, int64_t total) {
  using namespace mvr::detail;
  return guarded(__func__, [&] {
    checked(context).window.reset();
    check_size("first", first);
    check_size("total", total);
    if (total == 0) refuse("total is 0, but a window needs a batch of at least one vector");
    context->window = Window{first, 0, total};
  });
}
