// Turns MPI's failures into exceptions, where MPI by default would abort.
#pragma once

#include <mpi.h>

namespace mvr::mpi {

void check(int error);

bool is_running();
void require_running();

// While this lives, a failure that MPI raises on the caller's communicator is returned. The
// caller's error handler is then put back. Any threads may hold these for one communicator at once.
class ErrorsReturned {
 public:
  explicit ErrorsReturned(MPI_Comm communicator);
  ErrorsReturned(const ErrorsReturned &) = delete;
  ErrorsReturned &operator=(const ErrorsReturned &) = delete;
  ~ErrorsReturned();

 private:
  MPI_Comm communicator_;
};

// The same for calls that have no valid communicator, such as those on types. MPI 3 raises their
// failures on MPI_COMM_WORLD, and MPI 4 on MPI_COMM_SELF.
struct GlobalErrorsReturned {
  ErrorsReturned world{MPI_COMM_WORLD}, self{MPI_COMM_SELF};
};

// For destructors: frees an MPI object if MPI still runs, and ignores a failure.
template <class Handle>
void release(int (*free)(Handle *), Handle &handle) noexcept try {
  if (!is_running()) return;
  const GlobalErrorsReturned returned;
  free(&handle);
} catch (...) {  // NOLINT(bugprone-empty-catch): there is nobody to tell
}

}  // namespace mvr::mpi
