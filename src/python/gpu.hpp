// What needs CUDA. gpu/cuda.cpp defines it, or in a build without CUDA's headers gpu/absent.cpp.
#pragma once

#include <mvreduce/context.h>
#include <python/errors.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

namespace mvr::python {

using OwnedContext = std::unique_ptr<mvr_context, void (*)(mvr_context *)>;

// This works while the stream is being captured, and leaves the current device as it is.
mvr_context *create_on_gpu(int device, void *stream,
                           const std::function<void(mvr_context *)> &join);

// The device's compute capability, such as 90, and the CUDA version of its driver, such as 13000.
std::pair<int, int> describe_gpu(int device);

// The address of a Functor or a Scan whose kernels are compiled at their first use, from what
// mvreduce/calling/description.py gives. `on_cpu` is the compiled descriptor, or 0 if no
// accumulator will be merged on the host. It is never freed, since contexts know kernels by their
// addresses.
std::uintptr_t functor_on_gpu(const nb::dict &description, std::uintptr_t on_cpu);
std::uintptr_t scan_on_gpu(const nb::dict &description, std::uintptr_t on_cpu);

}  // namespace mvr::python
