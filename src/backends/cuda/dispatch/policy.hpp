// The launch policy: which kernel a call gets, and how its work is laid over the grid. It is a pure
// function of the call, the card's size and abi/tuning.hpp.
#pragma once

#include <backends/cuda/runtime/limits.hpp>
#include <mvreduce/detail/abi/descriptor.hpp>

#include <cstdint>
#include <optional>

namespace mvr::cuda {

// As many of `blocks` as the scratch memory holds, if one slot for every vector takes `bytes`.
Split split_into(std::int64_t blocks, std::int64_t fan_in, std::int64_t bytes);

struct Plan {
  Launch launch;  // without its tree, which the scratch memory gives
  Split split;
  unsigned threads;  // in a block
};

// How many full blocks of a kernel the card holds at once.
struct Occupancy {
  std::int64_t multiprocessors, blocks_on_each;

  [[nodiscard]] std::int64_t blocks() const { return multiprocessors * blocks_on_each; }
};

// How the vectors of a call lie in memory.
enum class Arrangement {
  rows,            // each vector's elements are closer together than its neighbours
  interleaved,     // the other way round
  mixed,           // some arguments have rows, and some are interleaved
  to_interleaved,  // the same, and all that are written are interleaved
  pairs,  // the "vectors" are tiles of an all-pairs kernel, and neighbours read the same data
};

// The part of a call that decides its plan.
struct Work {
  const detail::Functor &functor;
  std::int64_t n, count;
  Arrangement arrangement;
  bool across_first = false;  // see goes_across_first()
  bool is_view = false;

  [[nodiscard]] bool is_mixed() const {
    return arrangement == Arrangement::mixed || arrangement == Arrangement::to_interleaved;
  }
};

Arrangement arrangement_of(const detail::Functor &functor, const detail::Call &call);
// Whether `count` vectors can be read in vectorised packs of `width` elements.
bool has_whole_packs(const detail::VectorArgument &x, std::int64_t count, std::int64_t width,
                     std::int64_t element_bytes);

struct Choice {
  const Kernel &kernel;
  bool peels;
};

Choice choose_kernel(const detail::Functor &functor, const detail::Call &call);

Plan plan(const Work &work, const Kernel &kernel, const Occupancy &occupancy);

// The blocks for each of `groups` groups that fill the fewest waves well. A group has at most
// `chunks`.
std::int64_t blocks_in_waves(std::int64_t groups, std::int64_t chunks, std::int64_t wave);

// Nothing if the passes are to be launched apart.
std::optional<Choice> choose_fused_kernel(const detail::Functor &functor, const detail::Call &call);

struct FusedPlan {
  FusedLaunch launch;  // without its scratch memory
  unsigned stripes, shared_bytes;
  std::int64_t max_vectors;  // in one launch
};

// A block may have up to `shared_bytes` of dynamic shared memory.
FusedPlan plan_fused(std::int64_t n, std::int64_t count, const Kernel &kernel,
                     const Occupancy &occupancy, std::int64_t shared_bytes);

// Of the threads that a fused kernel gives to each of `count` short vectors.
int threads_log2_of_short(std::int64_t packs, std::int64_t count, const Occupancy &occupancy);

}  // namespace mvr::cuda
