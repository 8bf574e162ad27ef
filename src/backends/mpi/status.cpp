#include <backends/mpi/status.hpp>
#include <mvreduce/context.hpp>

#include <map>
#include <mutex>
#include <string>

namespace mvr::mpi {
namespace {

struct Replaced {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;  // the caller's
  int holders = 0;
};

struct Replacements {
  std::mutex mutex;
  std::map<MPI_Comm, Replaced> of;
};

// It is never destroyed, because a context in a static variable may outlive it.
Replacements &replacements() {
  static auto *const all = new Replacements;
  return *all;
}

}  // namespace

void check(int error) {
  if (error == MPI_SUCCESS) return;
  char why[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  MPI_Error_string(error, why, &length);
  throw Error(MVR_RUNTIME_ERROR, std::string("MPI: ") + why);
}

bool is_running() {
  int started = 0, ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started != 0 && ended == 0;
}

void require_running() {
  if (!is_running()) throw Error(MVR_INVALID_ARGUMENT, "MPI has not been started, or has ended");
}

ErrorsReturned::ErrorsReturned(MPI_Comm communicator) : communicator_(communicator) {
  const std::scoped_lock lock(replacements().mutex);
  Replaced &replaced = replacements().of[communicator];
  if (replaced.holders == 0) {
    check(MPI_Comm_get_errhandler(communicator, &replaced.handler));
    check(MPI_Comm_set_errhandler(communicator, MPI_ERRORS_RETURN));
  }
  ++replaced.holders;
}

ErrorsReturned::~ErrorsReturned() {
  const std::scoped_lock lock(replacements().mutex);
  const auto entry = replacements().of.find(communicator_);
  if (--entry->second.holders > 0) return;
  MPI_Comm_set_errhandler(communicator_, entry->second.handler);
  MPI_Errhandler_free(&entry->second.handler);
  replacements().of.erase(entry);
}

}  // namespace mvr::mpi
