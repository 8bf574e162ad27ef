// Brings a kernel what it needs from host memory. All of it travels as launch parameters, which
// CUDA copies at once: the caller may reuse its arrays, nothing waits, and graphs capture it.
#pragma once

#include <backends/cuda/runtime/limits.hpp>
#include <mvreduce/detail/abi/cuda.hpp>
#include <mvreduce/detail/abi/descriptor.hpp>

#include <cstdint>
#include <vector>

namespace mvr::cuda {

class Workspace;

class HostTable {
 public:
  static constexpr std::int64_t capacity = upload_words;

  explicit HostTable(Workspace &workspace) : workspace_(workspace) { words_.reserve(capacity); }

  static KernelCode any_kernel();

  void clear() { words_.clear(); }

  // Appends `count` values of `words` words, `stride` words apart. Returns where they start.
  std::int64_t append(const std::uint64_t *values, int words, std::int64_t stride,
                      std::int64_t count);

  // Describes `count` vectors to a kernel, and appends them if they are listed.
  VectorOperand operand(const detail::VectorArgument &x, std::int64_t n, std::int64_t count,
                        std::int64_t element_bytes);

  // The launch parameter, of which the kernel takes `launch_words` words. If that is too few, the
  // words are uploaded first, in the stream's order.
  Table<most_table_words> &send(int launch_words);

 private:
  Workspace &workspace_;
  std::vector<std::uint64_t> words_;
  Table<most_table_words> table_{};
};

}  // namespace mvr::cuda
