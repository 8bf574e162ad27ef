#include <runtime/checks/footprint.hpp>
#include <runtime/checks/sums.hpp>

namespace mvr::detail {

bool share_bytes(const Footprint &a, const Footprint &b) {
  if (a.layout.listed) {
    const AddressRange range = b.range();
    for (int64_t v = 0; v < a.count; ++v) {
      if (a.vector(v).range().meets(range) && share_bytes(a.vector(v), b)) return true;
    }
    return false;
  }
  const AddressRange of_a = a.range(), of_b = b.range();
  if (!of_a.meets(of_b)) return false;
  Sums<4> offsets;
  for (const Footprint *x : {&a, &b}) {
    offsets.add(x->layout.inc * x->element_bytes, x->n - 1);
    offsets.add(x->layout.stride * x->element_bytes, x->count - 1);
  }
  int64_t trials = INT64_MAX;  // with four indices they are never more than the call's elements
  return elements_meet(offsets, static_cast<int64_t>(of_b.end - of_a.begin), a.element_bytes,
                       b.element_bytes, trials);
}

int64_t first_overlapping(const Footprint &a, const Footprint &b, int64_t from) {
  while (!share_bytes(a.vector(from), b)) ++from;
  return from;
}

}  // namespace mvr::detail
