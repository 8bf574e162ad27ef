// What a context holds.
#pragma once

#include <runtime/backend.hpp>
#include <runtime/errors.hpp>
#include <runtime/ranks/ranks.hpp>

#include <memory>
#include <optional>

struct mvr_context {
  std::unique_ptr<mvr::detail::Backend> backend;
  std::unique_ptr<mvr::detail::Ranks> ranks;  // null without a communicator
  bool reproducible;
  bool checks_ranks = false;  // the checking mode of <mvreduce/mpi.h>
  // For the next call.
  std::optional<mvr::detail::Selection> runs = std::nullopt;
  std::optional<mvr::detail::Window> window = std::nullopt;

  [[nodiscard]] auto admit(const mvr::detail::Ranks::Request &request) const {
    return ranks->admit(request, reproducible, checks_ranks);
  }
};

namespace mvr::detail {

inline mvr_context &checked(mvr_context *context) {
  if (context == nullptr) refuse("context is null");
  return *context;
}

inline Mode mode_of(const mvr_context &context, const Functor &functor) {
  return functor.accumulator(context.reproducible ? Mode::reproducible : Mode::plain).mode;
}

// With a communicator, a call that fails `check` first joins the other ranks, so that none hangs.
template <class Check>
void check_jointly(const mvr_context &context, const Check &check) try {
  if (!context.ranks || !context.ranks->refuses_next()) check();
} catch (const Error &) {
  if (!context.ranks) throw;
  context.ranks->refuse_next(std::current_exception());
}

// The body of an entry point that makes a context. `make` gives its back end.
template <class Make>
mvr_status create_context(const char *function, mvr_context **context, const Make &make) {
  return guarded(function, [&] {
    if (context == nullptr) refuse("context is null");
    *context = nullptr;
    *context = new mvr_context{make(), nullptr, false};
  });
}

}  // namespace mvr::detail
