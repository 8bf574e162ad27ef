// Launch policy: which kernel a call gets, and how its work is laid over the grid.
#pragma once

#include <mvreduce/detail/abi/call.hpp>
#include <mvreduce/detail/abi/cuda.hpp>

#include <cstdint>

namespace mvr::cuda {

// The scratch memory of a context, which bounds how far vectors are split among blocks.
inline constexpr std::int64_t partials_bytes = 4 << 20;
inline constexpr std::int64_t ticket_count = partials_bytes / parcel_bytes(0);

inline constexpr std::int64_t grid_y_limit = 65535;

// The blocks among which each vector is split, and the shape of their Tree.
struct Split {
  unsigned shares, fan_in, slots;
};

// As many of `shares` as fit the scratch memory, if a slot for every vector takes `bytes`.
Split split_into(std::int64_t shares, std::int64_t fan_in, std::int64_t bytes);

struct Plan {
  Launch launch;  // all but the tree
  Split split;
  unsigned threads;
};

// How many full blocks of a kernel the card holds at once.
struct Room {
  std::int64_t multiprocessors, blocks_on_each;
};

// What of a call decides its layout.
struct Work {
  const detail::Functor &functor;
  std::int64_t n, count;
  bool interleaved;
};

bool mostly_interleaved(const detail::Functor &functor, const detail::Call &call);
// Whether `count` vectors can be read in wide packs of `width` elements.
bool has_whole_packs(const detail::VectorArgument &x, std::int64_t count, std::int64_t width,
                     std::int64_t element_bytes);

struct Choice {
  const Kernel &kernel;
  bool has_heads;
};

Choice choose_kernel(const detail::Functor &functor, const detail::Call &call);

Plan plan(const Work &work, const Kernels &kernels, const Kernel &kernel, const Room &room);

}  // namespace mvr::cuda
