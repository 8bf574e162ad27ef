// The processes that share the lattice. mpi_ranks.cpp defines this, or without MPI one_rank.cpp.
#pragma once

#include <mvreduce/context.hpp>

#include <cstddef>
#include <functional>

namespace wilson {

struct Ranks {
  int rank = 0, count = 1, rank_on_node = 0;

  // This rank's part of so many things.
  [[nodiscard]] int first_of(int things) const { return things * rank / count; }
  [[nodiscard]] int share_of(int things) const {
    return things * (rank + 1) / count - first_of(things);
  }

  // Makes the context's reductions global.
  void join(const mvr::Context &context) const;
  // Sends the data `step` ranks on, around the ring, and replaces it by what arrives.
  void pass_around(void *data, std::size_t bytes, int step) const;
};

// Only the first rank's standard output is kept.
void on_each_rank(const std::function<void(const Ranks &)> &work);

}  // namespace wilson
