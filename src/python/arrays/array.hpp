// An array of any library, as DLPack describes it.
#pragma once

#include <python/arrays/dlpack.hpp>
#include <python/arrays/shape.hpp>

#include <memory>

namespace mvr::python {

struct Dtype {
  std::uint8_t code = 0, bits = 0;

  static Dtype named(nb::handle name);
  // As NumPy or PyTorch names it.
  [[nodiscard]] nb::handle name() const;
  [[nodiscard]] std::string text() const { return nb::borrow<nb::str>(name()).c_str(); }
  [[nodiscard]] int bytes() const { return bits / 8; }
  bool operator==(Dtype other) const { return code == other.code && bits == other.bits; }
  bool operator!=(Dtype other) const { return !(*this == other); }
};

inline constexpr Dtype int64{0, 64}, float64{2, 64}, complex128{5, 128};
inline constexpr int host = -1;  // in place of a GPU's ordinal

std::string device_name(int device);

// The attributes of one of the classes in mvreduce/calling/libraries.py.
struct Library {
  // Null if the object is no array. It is never destroyed.
  static const Library *of(nb::handle object);

  [[nodiscard]] void *stream(int device) const;

  nb::object export_capsule, objection, current_stream, order_before, empty, filled, assign;
  const dlpack::ExchangeApi *api;
  bool is_mutable;  // its arrays may be written, and it has a current stream
};

class Array {
 public:
  // This does not wait for the array's values, or order any stream after them.
  // One that the library has just made for us needs no look at its gradients and the like.
  Array(nb::handle object, const Label &label, bool is_new = false);

  void require_writable() const;
  void require_dtype(Dtype wanted) const;
  [[nodiscard]] bool is_contiguous() const {
    return common_stride(shape, strides, dtype.bytes()) == dtype.bytes();
  }

  nb::object object;
  Label label;
  const Library *library;
  char *data = nullptr;
  Shape shape, strides;
  Dtype dtype;
  int device = host;

 private:
  struct Deleter {
    void operator()(dlpack::VersionedTensor *tensor) const {
      if (tensor->deleter != nullptr) tensor->deleter(tensor);
    }
  };

  const dlpack::Tensor &exported();

  // One of these keeps the memory alive.
  nb::object capsule_;
  std::unique_ptr<dlpack::VersionedTensor, Deleter> owned_;
  bool is_read_only_ = false;
};

// An attribute of mvreduce/calling/libraries.py.
nb::object from_libraries(const char *name);

}  // namespace mvr::python
