// Kernels that NVRTC compiles at their first use. Each is a Kernel of mvreduce/calling/nvrtc.py.
#pragma once

#include <mvreduce/detail/abi/cuda.hpp>
#include <python/errors.hpp>

#include <typeinfo>

namespace mvr::python {

// Neither is ever freed.
cuda::KernelCode compiled_later(nb::handle kernel);
// One of the library's own, which has the same name as this type.
cuda::KernelCode compiled_later(const std::type_info &name);

}  // namespace mvr::python
