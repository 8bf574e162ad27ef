#include <backends/nccl/communicator.hpp>
#include <mvreduce/context.hpp>

#include <atomic>
#include <string>

namespace mvr::nccl {
namespace {

using std::int64_t;

class NcclCommunicator final : public detail::StreamCommunicator {
 public:
  NcclCommunicator(const Functions &nccl, void *communicator) : nccl_(nccl), own_(communicator) {
    check(nccl.count(own_, &size_));
    check(nccl.user_rank(own_, &rank_));
    check(nccl.device(own_, &device_));
  }

  void add(double *values, int64_t count, void *stream) override {
    check(nccl_.all_reduce(values, values, count, double_type, sum, own_, stream));
  }

  void exchange(const std::uint64_t *message, int64_t words, const std::vector<int> &to,
                const std::vector<Receipt> &from, void *stream) override {
    check(nccl_.group_start());
    int status = success;
    const auto note = [&](int next) { status = is_sound(status) ? next : status; };
    for (const int peer : to) note(nccl_.send(message, words, word_type, peer, own_, stream));
    for (const Receipt &receipt : from)
      note(nccl_.receive(receipt.words, words, word_type, receipt.from, own_, stream));
    note(nccl_.group_end());
    check(status);
  }

  [[nodiscard]] std::string error() override {
    const int status = background_status();
    return is_sound(status) ? "" : message_of(status);
  }

  // Unlike ncclCommAbort, this leaves the communicator for its owner to free.
  void stop() override {
    is_stopped_ = true;
    if (nccl_.revoke != nullptr) {
      nccl_.revoke(own_, 0);
    } else if (nccl_.shrink != nullptr && size_ > 1) {
      shrink_to_this_rank();
    }
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] int device() const override { return device_; }

 private:
  static bool is_sound(int status) { return status == success || status == in_progress; }

  // This too ends the kernels that are waiting, and it needs no other rank.
  void shrink_to_this_rank() {
    std::vector<int> others;
    for (int rank = 0; rank < size_; ++rank) {
      if (rank != rank_) others.push_back(rank);
    }
    void *alone = nullptr;
    nccl_.shrink(own_, others.data(), size_ - 1, &alone, nullptr, shrink_abort);
    if (alone != nullptr) nccl_.abort(alone);
  }

  [[nodiscard]] int background_status() const {
    int status = success;
    const int asked = nccl_.async_error(own_, &status);
    return asked != success ? asked : status;
  }

  [[nodiscard]] std::string message_of(int status) const {
    return std::string("NCCL: ") + nccl_.error_string(status);
  }

  // On a non-blocking communicator, an operation reaches its stream only some time after the call.
  void check(int status) const {
    while (status == in_progress && !is_stopped_) status = background_status();
    if (status != success) throw Error(MVR_RUNTIME_ERROR, message_of(status));
  }

  Functions nccl_;
  void *own_;
  int rank_ = 0, size_ = 0, device_ = 0;
  std::atomic<bool> is_stopped_{false};
};

}  // namespace

std::unique_ptr<detail::StreamCommunicator> make_communicator(const Functions &nccl,
                                                              void *communicator) {
  if (communicator == nullptr) return nullptr;
  return std::make_unique<NcclCommunicator>(nccl, communicator);
}

}  // namespace mvr::nccl
