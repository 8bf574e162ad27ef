// Lets a CPU kernel see vectors of a grouped order site after site, a chunk at a time.
#pragma once

#include <mvreduce/detail/abi/descriptor.hpp>

#include <cstddef>
#include <cstdint>

namespace mvr::cpu {

// Copy between a task's vectors and a buffer that holds `task.chunk` elements of each. The buffer
// holds fixed-point values as floats.
MVR_API void gather_sites(const detail::VectorInfo &info, const detail::VectorArgument &x,
                          std::int64_t n, const Task &task, std::int64_t first,
                          void *buffer) noexcept;
MVR_API void scatter_sites(const detail::VectorInfo &info, const detail::VectorArgument &x,
                           std::int64_t n, const Task &task, std::int64_t first,
                           const void *buffer) noexcept;

// It has the members of a StagingBuffer.
template <class T>
class SiteBuffer {
 public:
  SiteBuffer(const detail::Call &call, int position, const Task &task,
             const detail::VectorInfo *infos)
      : info_(infos[position]), x_(call.vectors[position]), n_(call.n), task_(task) {}

  void load(std::int64_t first) { gather_sites(info_, x_, n_, task_, first, buffer_); }
  void store(std::int64_t first) const { scatter_sites(info_, x_, n_, task_, first, buffer_); }

  [[nodiscard]] MVR_INLINE char *origin(int v) const {
    return detail::first_element(x_, task_.first_vector + v, n_, info_.element_bytes);
  }
  [[nodiscard]] MVR_INLINE T *at(int v, std::int64_t /*first*/) {
    return buffer_ + std::ptrdiff_t{v} * task_.chunk;
  }

 private:
  const detail::VectorInfo &info_;
  const detail::VectorArgument x_;
  const std::int64_t n_;
  const Task &task_;
  alignas(64) T buffer_[chunk_elements];
};

}  // namespace mvr::cpu
