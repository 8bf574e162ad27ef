// Communicators on the MPI and the NCCL that the process has loaded. The package links neither.
#include <backends/nccl/communicator.hpp>
#include <python/contexts.hpp>

#include <dlfcn.h>

namespace mvr::python {
namespace {

using detail::check;
using std::int64_t;

// The buffer of a Python object, as words.
class Words {
 public:
  explicit Words(nb::handle object) {
    if (PyObject_GetBuffer(object.ptr(), &view_, PyBUF_SIMPLE) != 0) throw nb::python_error();
  }
  Words(const Words &) = delete;
  Words &operator=(const Words &) = delete;
  ~Words() { PyBuffer_Release(&view_); }

  [[nodiscard]] std::uint64_t *data() const { return static_cast<std::uint64_t *>(view_.buf); }

 private:
  Py_buffer view_{};
};

class Mpi4py final : public detail::Communicator {
 public:
  // The Contexts that made this keeps `own` alive.
  Mpi4py(nb::handle own, int rank, int size) : own_(own), rank_(rank), size_(size) {}

  void merge(Message &message) override { run("merge", message); }
  Wait start_merge(Message &message) override {
    merge(message);
    return [] {};
  }
  void merge_earlier(Message &message, bool backward) override {
    run(backward ? "merge_higher" : "merge_lower", message);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }

 private:
  void run(const char *collective, Message &message) const {
    call_back([&] {
      const nb::object words = nb::steal(PyMemoryView_FromMemory(
          reinterpret_cast<char *>(message.words), 8 * message.size, PyBUF_WRITE));
      own_.attr(collective)(words, nb::cpp_function([&](nb::handle earlier, nb::handle later,
                                                        nb::handle /*datatype*/) {
                              message.merge(Words(earlier).data(), Words(later).data());
                            }));
    });
  }

  nb::handle own_;
  int rank_, size_;
};

nccl::Functions loaded_nccl() {
  void *library = dlopen("libnccl.so.2", RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) throw nb::value_error("this process has not loaded libnccl.so.2");
  nccl::Functions functions{};
  const auto find = [&](auto *&function, const char *name) {
    function = reinterpret_cast<decltype(+function)>(dlsym(library, name));
  };
  find(functions.count, "ncclCommCount");
  find(functions.user_rank, "ncclCommUserRank");
  find(functions.device, "ncclCommCuDevice");
  find(functions.all_reduce, "ncclAllReduce");
  find(functions.send, "ncclSend");
  find(functions.receive, "ncclRecv");
  find(functions.group_start, "ncclGroupStart");
  find(functions.group_end, "ncclGroupEnd");
  find(functions.async_error, "ncclCommGetAsyncError");
  find(functions.error_string, "ncclGetErrorString");
  find(functions.abort, "ncclCommAbort");
  find(functions.shrink, "ncclCommShrink");
  find(functions.revoke, "ncclCommRevoke");
  return functions;
}

}  // namespace

void join_by_mpi(Contexts &contexts, const nb::object &communicator, int64_t first_index) {
  const int rank = nb::cast<int>(communicator.attr("rank")),
            size = nb::cast<int>(communicator.attr("size"));
  contexts.merges_on_host = true;
  contexts.join = [=](mvr_context *context) {
    check(detail::set_communicator(
        "Ranks", context, [&] { return std::make_unique<Mpi4py>(communicator, rank, size); }));
    check(detail::set_first_index("Ranks", context, first_index));
  };
}

void join_by_nccl(Contexts &contexts, std::uintptr_t communicator, int64_t first_index,
                  double timeout) {
  contexts.join = [=, functions = loaded_nccl()](mvr_context *context) {
    check(detail::set_stream_communicator("Ranks", context, [&] {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): Python has the handle as an integer
      return nccl::make_communicator(functions, reinterpret_cast<void *>(communicator));
    }));
    check(detail::set_first_index("Ranks", context, first_index));
    check(detail::set_timeout("Ranks", context, timeout));
  };
}

}  // namespace mvr::python
