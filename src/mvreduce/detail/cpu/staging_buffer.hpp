// Lets a CPU kernel see strided vectors as contiguous, a chunk at a time.
#pragma once

#include <mvreduce/detail/abi/descriptor.hpp>

#include <cstddef>
#include <cstdint>

namespace mvr::cpu {

// Copies between a task's strided vectors and a buffer that holds `task.chunk` elements of each.
MVR_API void gather(const detail::VectorArgument &x, std::int64_t n, int element_bytes,
                    const Task &task, std::int64_t first, void *buffer) noexcept;
MVR_API void scatter(const detail::VectorArgument &x, std::int64_t n, int element_bytes,
                     const Task &task, std::int64_t first, const void *buffer) noexcept;

// A contiguous view of the current chunk of each of a task's vectors. Vectors that are contiguous
// already are used in place.
template <class T>
class StagingBuffer {
 public:
  StagingBuffer(const detail::Call &call, int position, const Task &task)
      : x_(call.vectors[position]), n_(call.n), task_(task) {}

  void load(std::int64_t first) {
    if (x_.inc != 1) gather(x_, n_, sizeof(T), task_, first, buffer_);
  }
  void store(std::int64_t first) const {
    if (x_.inc != 1) scatter(x_, n_, sizeof(T), task_, first, buffer_);
  }

  [[nodiscard]] MVR_INLINE char *origin(int v) const {
    return detail::first_element(x_, task_.first_vector + v, n_, sizeof(T));
  }
  [[nodiscard]] MVR_INLINE T *at(int v, std::int64_t first) {
    return x_.inc == 1 ? reinterpret_cast<T *>(origin(v)) + first
                       : buffer_ + std::ptrdiff_t{v} * task_.chunk;
  }

 private:
  const detail::VectorArgument x_;
  const std::int64_t n_;
  const Task &task_;
  alignas(64) T buffer_[chunk_elements];
};

}  // namespace mvr::cpu
