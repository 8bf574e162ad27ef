#include <backends/cuda/runtime/host_table.hpp>
#include <backends/cuda/runtime/workspace.hpp>
#include <mvreduce/detail/cuda/arch/dependent_launch.cuh>
#include <mvreduce/detail/cuda/kernel/resolve.cuh>

#include <algorithm>
#include <cstring>

namespace mvr::cuda {
namespace {

using tuning::transfer::large_upload_words, tuning::transfer::small_upload_words;

template <int Size>
__global__ void unpack(const __grid_constant__ Operands<std::uint64_t, Size> chunk, int count,
                       std::uint64_t *to) {
  wait_for_earlier_kernels();  // which may still be reading the last upload
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (static_cast<int>(i) < count) to[i] = chunk.at[i];
}

template <int Size>
std::int64_t upload(const std::uint64_t *from, std::int64_t left, std::uint64_t *to,
                    Workspace &workspace) {
  Operands<std::uint64_t, Size> chunk{};
  int count = static_cast<int>(std::min<std::int64_t>(left, Size));
  std::copy_n(from, count, chunk.at);
  void *parameters[] = {&chunk, &count, static_cast<void *>(&to)};
  workspace.launch(workspace.device.load(code_of<unpack<Size>>()),
                   detail::ceil_div(count, block_threads), block_threads, parameters);
  return count;
}

}  // namespace

KernelCode HostTable::any_kernel() { return code_of<unpack<small_upload_words>>(); }

std::int64_t HostTable::append(const std::uint64_t *values, int words, std::int64_t stride,
                               std::int64_t count) {
  const auto start = static_cast<std::int64_t>(words_.size());
  words_.resize(start + words * count);
  for (std::int64_t i = 0; i < count; ++i) {
    std::memcpy(&words_[start + i * words], values + i * stride, words * sizeof *values);
  }
  return start;
}

VectorOperand HostTable::operand(const detail::VectorArgument &x, std::int64_t n,
                                 std::int64_t count, std::int64_t element_bytes) {
  if (n == 0) return {reinterpret_cast<char *>(workspace_.scratch()), 0, 0};  // anything but null
  if (!x.listed)
    return {first_element(x, 0, n, element_bytes), x.inc * element_bytes, x.stride * element_bytes};
  const auto start = static_cast<std::int64_t>(words_.size());
  for (std::int64_t v = 0; v < count; ++v) {
    words_.push_back(reinterpret_cast<std::uintptr_t>(first_element(x, v, n, element_bytes)));
  }
  return {nullptr, x.inc * element_bytes, start};
}

Table<most_table_words> &HostTable::send(int launch_words) {
  const auto size = static_cast<std::int64_t>(words_.size());
  std::uint64_t *const uploaded = size > launch_words ? workspace_.scratch()->uploaded : nullptr;
  table_.uploaded = uploaded;
  if (uploaded == nullptr) {
    std::copy(words_.begin(), words_.end(), table_.words);
    return table_;
  }
  for (std::int64_t sent = 0; sent < size;) {
    const auto next =
        size - sent > small_upload_words ? upload<large_upload_words> : upload<small_upload_words>;
    sent += next(&words_[sent], size - sent, uploaded + sent, workspace_);
  }
  return table_;
}

}  // namespace mvr::cuda
