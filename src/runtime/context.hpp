// What a context holds.
#pragma once

#include <runtime/backend.hpp>
#include <runtime/errors.hpp>
#include <runtime/ranks.hpp>

#include <memory>
#include <optional>

struct mvr_context {
  std::unique_ptr<mvr::detail::Backend> backend;
  std::unique_ptr<mvr::detail::Ranks> ranks;  // null without a communicator
  bool reproducible;
  bool checks_ranks = false;  // the checking mode of <mvreduce/mpi.h>
  std::optional<mvr::detail::Selection> runs = std::nullopt;  // for the next call
};

namespace mvr::detail {

inline mvr_context &checked(mvr_context *context) {
  if (context == nullptr) refuse("context is null");
  return *context;
}

inline Mode mode_of(const mvr_context &context, const Functor &functor) {
  return functor.accumulator(context.reproducible ? Mode::reproducible : Mode::plain).mode;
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
