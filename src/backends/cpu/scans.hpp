// Scans on the CPU.
#pragma once

#include <mvreduce/detail/abi/descriptor.hpp>

namespace mvr::cpu {

void scan(const detail::Scan &scan, const detail::ScanCall &call);

}  // namespace mvr::cpu
