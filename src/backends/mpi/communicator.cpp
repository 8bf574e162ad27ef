// The Communicator on MPI. It sees host memory only.
#include <mvreduce/mpi.h>
#include <mvreduce/context.hpp>
#include <runtime/communicator.hpp>

#include <climits>
#include <string>

namespace mvr::mpi {
namespace {

using detail::Communicator;
using std::uint64_t;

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

// A whole message as one element, which MPI cannot split. An MPI operation is told nothing but the
// type, so the type also carries the way back to the message.
class MessageType {
 public:
  explicit MessageType(Communicator::Message &message) {
    require_running();
    if (message.size > INT_MAX) throw Error(MVR_INVALID_ARGUMENT, "count is too large for MPI");
    check(MPI_Type_contiguous(static_cast<int>(message.size), MPI_UINT64_T, &type));
    check(MPI_Type_commit(&type));
    check(MPI_Type_set_attr(type, key(), &message));
  }
  MessageType(const MessageType &) = delete;
  MessageType &operator=(const MessageType &) = delete;
  ~MessageType() {
    if (is_running()) MPI_Type_free(&type);
  }

  static void merge(void *earlier, void *later, int *count, MPI_Datatype *type) {
    Communicator::Message *message = nullptr;
    int found = 0;
    MPI_Type_get_attr(*type, key(), static_cast<void *>(&message), &found);
    if (*count == 1)
      message->merge(static_cast<uint64_t *>(earlier), static_cast<uint64_t *>(later));
  }

  MPI_Datatype type = MPI_DATATYPE_NULL;

 private:
  static int key() {
    static const int made = [] {
      int key = MPI_KEYVAL_INVALID;
      check(MPI_Type_create_keyval(MPI_TYPE_DUP_FN, MPI_TYPE_NULL_DELETE_FN, &key, nullptr));
      return key;
    }();
    return made;
  }
};

class MpiCommunicator final : public Communicator {
 public:
  explicit MpiCommunicator(MPI_Comm original) {
    require_running();
    int is_between_groups = 0;
    check(MPI_Comm_test_inter(original, &is_between_groups));
    if (is_between_groups != 0) throw Error(MVR_INVALID_ARGUMENT, "communicator joins two groups");
    check(MPI_Comm_dup(original, &own_));
    check(MPI_Comm_set_errhandler(own_, MPI_ERRORS_RETURN));
    check(MPI_Comm_rank(own_, &rank_));
    check(MPI_Op_create(MessageType::merge, /*commute=*/0, &merge_));
  }

  ~MpiCommunicator() override {
    if (!is_running()) return;
    MPI_Op_free(&merge_);
    MPI_Comm_free(&own_);
  }

  void merge(Message &message) override {
    check(MPI_Allreduce(MPI_IN_PLACE, message.words, 1, MessageType(message).type, merge_, own_));
  }

  Wait start_merge(Message &message) override {
    auto type = std::make_shared<MessageType>(message);
    MPI_Request request = MPI_REQUEST_NULL;
    check(MPI_Iallreduce(MPI_IN_PLACE, message.words, 1, type->type, merge_, own_, &request));
    return [type, request]() mutable {
      require_running();
      check(MPI_Wait(&request, MPI_STATUS_IGNORE));
    };
  }

  std::int64_t sum_before(std::int64_t value) override {
    require_running();
    std::int64_t sum = 0;
    check(MPI_Exscan(&value, &sum, 1, MPI_INT64_T, MPI_SUM, own_));
    return rank_ == 0 ? 0 : sum;
  }

 private:
  MPI_Comm own_ = MPI_COMM_NULL;
  MPI_Op merge_ = MPI_OP_NULL;
  int rank_ = 0;
};

}  // namespace
}  // namespace mvr::mpi

mvr_status mvr_mpi_set_communicator(mvr_context *context, MPI_Comm communicator) {
  return mvr::detail::set_communicator(__func__, context, [communicator] {
    return communicator == MPI_COMM_NULL
               ? nullptr
               : std::make_unique<mvr::mpi::MpiCommunicator>(communicator);
  });
}

mvr_status mvr_mpi_set_first_index(mvr_context *context, int64_t first) {
  return mvr::detail::set_first_index(__func__, context, first);
}
