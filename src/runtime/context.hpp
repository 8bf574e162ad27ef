// What a context holds.
#pragma once

#include <runtime/backend.hpp>
#include <runtime/errors.hpp>
#include <runtime/ranks.hpp>

#include <memory>

struct mvr_context {
  std::unique_ptr<mvr::detail::Backend> backend;
  std::unique_ptr<mvr::detail::Ranks> ranks;  // null without a communicator
  bool reproducible;
};

namespace mvr::detail {

inline mvr_context &checked(mvr_context *context) {
  if (context == nullptr) refuse("context is null");
  return *context;
}

}  // namespace mvr::detail
