// Reductions across MPI ranks, in C++. <mvreduce/mpi.h> says what these do.
#pragma once

#include <mvreduce/mpi.h>
#include <mvreduce/context.hpp>

#include <cstdint>

namespace mvr::mpi {

inline void set_communicator(const Context &context, MPI_Comm communicator) {
  detail::check(mvr_mpi_set_communicator(context.get(), communicator));
}

inline void set_first_index(const Context &context, std::int64_t first) {
  detail::check(mvr_mpi_set_first_index(context.get(), first));
}

inline void set_checking(const Context &context, bool on) {
  detail::check(mvr_mpi_set_checking(context.get(), on ? 1 : 0));
}

}  // namespace mvr::mpi
