// The key by which the runtime asks a descriptor for a kernel.
#pragma once

#include <mvreduce/portability.hpp>

namespace mvr::detail {

// How floating sums are added up. A functor that has none has only plain kernels.
enum class Mode { plain, reproducible };

// What a kernel asks of its vectors, and how it deals them out to threads. Every functor has a
// strided kernel, and the others are quicker where they apply.
enum class Form {
  // Takes any alignment, any inc and any view, and one vector passed for several parameters.
  strided,
  // The same for vectors of unequal lengths.
  segments,
  // Loads 16 bytes at a time. It needs contiguous vectors that reach a 16-byte boundary at the same
  // element. A written vector must be passed only once, which spares the registers that would keep
  // its copies in step.
  vectorised,
  // Gives each vector one thread, and needs so few registers that many more threads are resident.
  thread_per_vector,
  // The same for a view whose vectors are one line each, which takes more registers.
  thread_per_line,
  // The block form: each of m vectors against each of k.
  all_pairs,
  // Makes all the passes of a functor that has several, on the vectors that `vectorised` takes.
  fused,
  // The same for short vectors, of which a block takes several.
  fused_short,
  // For a functor of sites, which has no other kernel for its batches.
  sites,
  // Reads no vector. It merges the ranks' accumulators, and finalises them.
  messages,
};

MVR_INLINE constexpr bool has_thread_per_vector(Form form) {
  return form == Form::thread_per_vector || form == Form::thread_per_line;
}
// Whether a kernel of one pass over a batch takes a view.
MVR_INLINE constexpr bool takes_view(Form form) {
  return form == Form::strided || form == Form::thread_per_line;
}

struct KernelKey {
  Mode mode;
  Form form;
};

}  // namespace mvr::detail
