// The processes that share the lattice. mpi_ranks.cpp defines this, or without MPI one_rank.cpp.
#pragma once

#include <mvreduce/context.hpp>

#include <cstddef>
#include <cstdlib>
#include <functional>
#include <memory>

namespace wilson {

// The ranks' GPUs, joined so that nothing passes through the host and all can be captured.
class Ring {
 public:
  // Each source has a first and a last slice of `bytes`, and the next source's lie `pitch` on.
  struct Edges {
    const void *first, *last;
    std::size_t bytes, pitch, sources;
  };

  virtual ~Ring() = default;
  // Fills `halos` with the last slices of the rank before, and then the first of the rank after.
  // `spare` is as large.
  virtual void exchange(const Edges &edges, void *halos, void *spare) const = 0;
};

struct Ranks {
  int rank = 0, count = 1, rank_on_node = 0, count_on_node = 1;
  const Ring *ring = nullptr;  // with --nccl

  // A graph cannot hold MPI's calls.
  [[nodiscard]] bool can_record() const { return count == 1 || ring != nullptr; }

  // This rank's part of so many things.
  [[nodiscard]] int first_of(int things) const { return things * rank / count; }
  [[nodiscard]] int share_of(int things) const {
    return things * (rank + 1) / count - first_of(things);
  }

  // Makes the context's reductions global.
  void join(const mvr::Context &context) const;
  // Sends the data `step` ranks on, around the ring, and replaces it by what arrives.
  void pass_around(void *data, std::size_t bytes, int step) const;
  // Gives every rank the first one's data.
  void broadcast(void *data, int bytes) const;
};

// Makes the reductions of a context on the thread's default stream global, for as long as the ring
// lives. nccl_ring.cpp defines it.
std::unique_ptr<Ring> make_nccl_ring(const Ranks &ranks, const mvr::Context &context);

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
