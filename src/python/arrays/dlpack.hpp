// The parts of DLPack 1's ABI that nanobind does not declare.
#pragma once

#include <nanobind/ndarray.h>

#include <cstdint>

namespace mvr::python::dlpack {

using Tensor = nanobind::dlpack::dltensor;

inline constexpr std::int32_t cpu = 1, cuda = 2, cuda_host = 3, cuda_managed = 13;

struct Version {
  std::uint32_t major, minor;
};

// What a capsule named "dltensor_versioned" holds. One named "dltensor" starts with its Tensor.
struct VersionedTensor {
  static constexpr std::uint64_t read_only = 1, is_copied = 2;

  Version version;
  void *manager;
  void (*deleter)(VersionedTensor *);
  std::uint64_t flags;
  Tensor tensor;
};

// A type's __dlpack_c_exchange_api__, which spares the microseconds of a Python __dlpack__.
struct ExchangeApi {
  Version version;
  const ExchangeApi *older;
  void *allocate;
  int (*export_tensor)(void *object, VersionedTensor **tensor);
  void *import_tensor, *view_tensor;
  int (*current_stream)(std::int32_t device_type, std::int32_t device, void **stream);
};

}  // namespace mvr::python::dlpack
