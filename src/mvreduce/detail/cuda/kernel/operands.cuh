// Coefficients in and results out.
#pragma once

#include <mvreduce/detail/abi/cuda.hpp>
#include <mvreduce/detail/cuda/block/words.cuh>
#include <mvreduce/detail/numeric/math.hpp>

namespace mvr::cuda {

template <class T, int Size>
__device__ __forceinline__ T coefficient(const CoefficientOperand &operand,
                                         const Table<Size> &table, std::int64_t index) {
  const std::int64_t first = operand.offset + index * operand.stride;
  Words<T> words;
#pragma unroll
  for (int i = 0; i < words.count; ++i) {
    words.at[i] = operand.data != nullptr ? operand.data[first + i] : table.words[first + i];
  }
  return words.value();
}

template <class T>
__device__ __forceinline__ void write_words(const ResultOperand &operand, std::int64_t index,
                                            const T &value) {
  const auto words = Words<T>::of(value);
  const std::int64_t first = index * words.count;
#pragma unroll Words < T> ::unrolled
  for (int i = 0; i < words.count; ++i) {
    if (operand.tagged) {
      const ulonglong2 halves{result_tag | (words.at[i] & 0xffffffff),
                              result_tag | words.at[i] >> 32};
      __stwt(reinterpret_cast<ulonglong2 *>(operand.data) + first + i, halves);
    } else {
      operand.data[first + i] = words.at[i];
    }
  }
}

// Leaves a result as it is. Only the host, which is waiting for a tagged one, has to be told.
template <class T>
__device__ __forceinline__ void skip_result(const ResultOperand &operand, std::int64_t index) {
  constexpr std::uint64_t word = result_tag | skipped_tag;
  constexpr int words = sizeof(T) / 8;
#pragma unroll 1
  for (int i = 0; operand.tagged && i < words; ++i)
    __stwt(reinterpret_cast<ulonglong2 *>(operand.data) + index * words + i,
           ulonglong2{word, word});
}

template <class T>
__device__ __forceinline__ void write_result(const ResultOperand &operand, std::int64_t index,
                                             T value) {
  write_words(operand, index, math::canonical(value));
}

}  // namespace mvr::cuda
