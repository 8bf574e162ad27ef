#include <backends/mpi/message_type.hpp>
#include <backends/mpi/status.hpp>
#include <mvreduce/context.hpp>

#include <climits>
#include <map>
#include <mutex>

namespace mvr::mpi {
namespace {

using Message = detail::Communicator::Message;

// MPI may run the operation on any thread. No MPI call is made under this lock, since MPI may hold
// a lock of its own when the operation takes this one.
class Served {
 public:
  void set(MPI_Datatype type, const Message &message) {
    const std::scoped_lock lock(mutex_);
    messages_[type] = &message;
  }

  const Message &get(MPI_Datatype type) {
    const std::scoped_lock lock(mutex_);
    return *messages_.at(type);
  }

  void erase(MPI_Datatype type) {
    const std::scoped_lock lock(mutex_);
    messages_.erase(type);
  }

 private:
  std::mutex mutex_;
  std::map<MPI_Datatype, const Message *> messages_;
};

// It is never destroyed, because a context in a static variable may outlive it.
Served &served() {
  static auto *const table = new Served;
  return *table;
}

}  // namespace

MessageType::MessageType(std::int64_t words) : words_(words) {
  if (words > INT_MAX) throw Error(MVR_INVALID_ARGUMENT, "count is too large for MPI");
  const GlobalErrorsReturned returned;
  check(MPI_Type_contiguous(static_cast<int>(words), MPI_UINT64_T, &type_));
  const int error = MPI_Type_commit(&type_);
  if (error != MPI_SUCCESS) MPI_Type_free(&type_);
  check(error);
}

MessageType::~MessageType() {
  served().erase(type_);
  release(MPI_Type_free, type_);
}

MPI_Datatype MessageType::serve(const Message &message) {
  served().set(type_, message);
  return type_;
}

// NOLINTNEXTLINE(readability-non-const-parameter): this is MPI_User_function
void MessageType::merge(void *earlier, void *later, int *count, MPI_Datatype *type) {
  if (*count == 0) return;
  served().get(*type).merge(static_cast<std::uint64_t *>(earlier),
                            static_cast<std::uint64_t *>(later));
}

}  // namespace mvr::mpi
