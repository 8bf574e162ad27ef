// The kernels that <backends/cuda/ranks/launches.hpp> describes.
#pragma once

#include <backends/cuda/ranks/launches.hpp>
#include <mvreduce/detail/cuda/kernel/messages.cuh>

namespace mvr::cuda {

static __global__ void __launch_bounds__(message_threads)
    seal_message(const __grid_constant__ SealLaunch launch) {
  wait_then_let_next_kernel_start();
  advance(launch.counter);
  if (launch.message == nullptr) return;
  const MessageLayout &layout = launch.layout;
  const detail::Window &window = layout.window;
#pragma unroll 1
  for (std::int64_t at = (launch.own != nullptr ? 0 : layout.tail) + thread_in_grid();
       at < layout.words(); at += std::int64_t{gridDim.x} * message_threads) {
    if (at < layout.tail) {
      const std::int64_t number = at / launch.accumulator_words;
      const std::int64_t own = at - (number - window.own_number(number)) * launch.accumulator_words;
      launch.message[at] = window.holds(window.vector_of(number)) ? launch.own[own] : 0;
    } else {
      const double length = window.holds(at - layout.tail) ? launch.length : 0;
      reinterpret_cast<double *>(launch.message)[at] = at == layout.failures() ? launch.failures
                                                       : at == layout.signatures()
                                                           ? launch.signature
                                                           : length;
    }
  }
}

template <class Sum>
__global__ void __launch_bounds__(message_threads)
    merge_sums(const __grid_constant__ MessagesLaunch launch,
               const Operands<CoefficientOperand, 0> /*coefficients*/,
               const Operands<ResultOperand, 1> results) {
  const std::int64_t number = thread_in_grid() / launch.sums, part = thread_in_grid() % launch.sums;
  if (!open_messages(launch) || number >= launch.count) return;
  const std::int64_t at = (launch.first + number) * launch.sums + part;
  Sum sum;
  each_message(launch, launch.first + number,
               [&](const std::uint64_t *message, std::int64_t /*before*/) {
                 sum.merge(reinterpret_cast<const Sum *>(message)[at]);
               });
  if (launch.merged != nullptr) {
    reinterpret_cast<Sum *>(launch.merged)[at] = sum;
  } else {
    write_result(results.at[0], launch.placement.at(number) * launch.sums + part, sum.value());
  }
}

}  // namespace mvr::cuda
