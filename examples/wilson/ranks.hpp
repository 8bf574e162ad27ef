// The processes that share the lattice. mpi_ranks.cpp defines this, or without MPI one_rank.cpp.
#pragma once

#include <mvreduce/context.hpp>

#include <cstddef>
#include <cstdlib>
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

// The launchers of Open MPI, of MPICH, and of PMIx tell each process how many there are, or its
// rank. This is 0 for a lone process, which would start MPI's daemon for nothing.
inline long fewest_launched() {
  for (const char *name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const char *size = std::getenv(name)) return std::strtol(size, nullptr, 10);
  }
  const char *rank = std::getenv("PMIX_RANK");
  return rank != nullptr ? std::strtol(rank, nullptr, 10) + 1 : 0;
}

// Only the first rank's standard output is kept.
void on_each_rank(const std::function<void(const Ranks &)> &work);

}  // namespace wilson
