// Steers the order of instructions, and the compiler's use of registers. Nothing here computes.
#pragma once

#include <mvreduce/portability.hpp>

namespace mvr::cuda {

// A branch that is never taken. Without one the assembler saves registers by mixing arithmetic
// among a run of loads, and the thread then waits for memory several times instead of once.
__device__ __forceinline__ void keep_loads_above() {
  unsigned depth = 0;
  asm volatile("mov.u32 %0, %%ntid.z;" : "=r"(depth));
  if (depth == 2) __trap();
}

// A barrier for the whole block, which its threads may reach at different places in the code.
__device__ __forceinline__ void meet_block() { asm volatile("barrier.sync 1;" ::: "memory"); }

// Makes the compiler forget where a value came from, so that it neither recomputes the value from
// others that would have to stay in registers, nor reasons about its range.
template <class T>
__device__ __forceinline__ void make_opaque(T *&pointer) {
  asm volatile("" : "+l"(pointer));
}
__device__ __forceinline__ void make_opaque(std::int64_t &number) {
  asm volatile("" : "+l"(number));
}
__device__ __forceinline__ void make_opaque(unsigned &number) { asm volatile("" : "+r"(number)); }

}  // namespace mvr::cuda
