// Which vectors of a batch a call has work for.
#pragma once

#include <mvreduce/detail/abi/descriptor.hpp>

#include <cstdint>

namespace mvr::detail {

// Calls body(first, count) for each run of these vectors for which only_if holds. The call's
// coefficients are in host memory. `functor` is a Functor or a Reduction.
template <class Conditional, class Body>
void for_each_live_run(const Conditional &functor, const Call &call, std::int64_t first,
                       std::int64_t count, const Body &body) {
  if (functor.is_live == nullptr) return body(first, count);
  for (const std::int64_t end = first + count; first < end; ++first) {
    const std::int64_t start = first;
    while (first < end && functor.is_live(call, first)) ++first;
    if (first > start) body(start, first - start);
  }
}

// Whether neighbouring vectors of the batch have an argument in common.
inline bool shares_an_argument(const Functor &functor, const Call &call) {
  if (call.count == 1 || call.n == 0) return false;
  for (int i = 0; i < functor.vectors.size; ++i) {
    const VectorArgument &x = call.vectors[i];
    if (x.strides != nullptr ? call.selected->batch_axes > 0 && x.step_to_vector() == 0
        : x.listed           ? call.fields() > 1 && x.pointer(0) == x.pointer(1)
                             : x.stride == 0) {
      return true;
    }
  }
  return false;
}

// Whether the work should go across the batch before it goes along the vectors. Then a vector that
// the batch shares is still in cache when it is needed again, and live vectors are evenly spread.
inline bool goes_across_first(const Functor &functor, const Call &call) {
  if (call.count == 1 || call.n == 0 || functor.takes_sites) return false;
  return functor.is_conditional || shares_an_argument(functor, call);
}

}  // namespace mvr::detail
