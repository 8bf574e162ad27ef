// Reductions across ranks whose accumulators are merged and finalised on the host.
#pragma once

#include <runtime/ranks/communicator.hpp>
#include <runtime/ranks/ranks.hpp>

#include <memory>

namespace mvr::detail {

std::unique_ptr<Ranks> ranks_on_host(Backend &backend, std::unique_ptr<Communicator> communicator);

}  // namespace mvr::detail
