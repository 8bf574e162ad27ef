// A whole message as one element of an MPI type, so that MPI cannot split it.
#pragma once

#include <mpi.h>
#include <runtime/ranks/communicator.hpp>

#include <cstdint>

namespace mvr::mpi {

// An MPI operation is told nothing but the type, and may not call MPI. So a type serves one message
// at a time, and a table of the process leads from its handle to that message.
class MessageType {
 public:
  explicit MessageType(std::int64_t words);
  MessageType(const MessageType &) = delete;
  MessageType &operator=(const MessageType &) = delete;
  ~MessageType();

  [[nodiscard]] std::int64_t words() const { return words_; }
  // The handle with which to send this message.
  [[nodiscard]] MPI_Datatype serve(const detail::Communicator::Message &message);

  // The MPI operation.
  static void merge(void *earlier, void *later, int *count, MPI_Datatype *type);

 private:
  std::int64_t words_;
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
};

}  // namespace mvr::mpi
