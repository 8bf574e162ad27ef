// A coefficient argument: a number, a list of numbers, or an array that broadcasts to the batch.
#pragma once

#include <mvreduce/detail/abi/call.hpp>
#include <python/call.hpp>

#include <optional>
#include <vector>

namespace mvr::python {

class Coefficients {
 public:
  Coefficients(nb::handle object, const Label &label);

  // The narrowest of int64, float64 and complex128 that holds them, or else the array's own dtype.
  [[nodiscard]] Dtype dtype() const { return array ? array->dtype : of_numbers_; }
  // This may make a small array, which the call keeps.
  detail::CoefficientArgument over(const Shape &batch, Dtype wanted, Call &call);

  nb::handle object;
  Label label;
  std::optional<Array> array;
  Shape shape;

 private:
  void add_number(nb::handle number);
  void append_words(nb::handle number, Dtype wanted);

  std::vector<nb::object> numbers_;
  Dtype of_numbers_ = int64;
  std::vector<std::uint64_t> words_;
};

// For a functor that has no vectors: settles where the call runs, and gives the dtypes.
std::vector<Dtype> lead_with(Call &call, const std::vector<Coefficients> &coefficients);

}  // namespace mvr::python
