// The message that a rank brings to a collective: a header that says which call it is in, then the
// payload, then padding. Ranks whose calls differ learn of it, as long as their messages have one
// size, and the padding sees to that wherever it is cheap.
#pragma once

#include <runtime/ranks/communicator.hpp>
#include <runtime/ranks/signature.hpp>

#include <cstdint>
#include <functional>
#include <vector>

namespace mvr::detail {

class Envelope {
 public:
  using Merge = std::function<void(const std::uint64_t *earlier, std::uint64_t *later)>;

  // The payload starts as zeros, and has room for at least `words`. `merge` gets two payloads, and
  // only those of ranks that have this signature.
  Envelope(const Signature &signature, int rank, std::int64_t words, Merge merge);
  Envelope(const Envelope &) = delete;
  Envelope &operator=(const Envelope &) = delete;

  [[nodiscard]] std::uint64_t *payload();
  [[nodiscard]] Communicator::Message &message() { return message_; }

  // After the collective: throws, and names the difference, unless all ranks had one signature.
  void require_agreement() const;

 private:
  void merge(const std::uint64_t *earlier, std::uint64_t *later) const;

  Signature signature_;
  Merge merge_payloads_;
  std::vector<std::uint64_t> words_;
  Communicator::Message message_;
};

// The error of the ranks on which a call was sound, when it failed on another.
[[noreturn]] void fail_with_another_rank(const Signature &signature);

}  // namespace mvr::detail
