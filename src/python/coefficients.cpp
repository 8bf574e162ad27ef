#include <python/coefficients.hpp>

#include <cstring>

namespace mvr::python {
namespace {

bool is_builtin_number(nb::handle object) {
  return PyFloat_Check(object.ptr()) != 0 || PyLong_Check(object.ptr()) != 0 ||
         PyComplex_Check(object.ptr()) != 0;
}

}  // namespace

Coefficients::Coefficients(nb::handle object, const Label &label) : object(object), label(label) {
  if (PyList_Check(object.ptr()) != 0 || PyTuple_Check(object.ptr()) != 0) {
    for (const nb::handle number : nb::tuple(object)) add_number(number);
    shape.append(static_cast<int64_t>(numbers_.size()));
  } else if (is_builtin_number(object) || Library::of(object) == nullptr) {
    add_number(object);
  } else {
    shape = array.emplace(object, label).shape;
  }
}

void Coefficients::add_number(nb::handle number) {
  const nb::object own =
      is_builtin_number(number) ? nb::borrow(number) : from_libraries("as_number")(number);
  if (own.is_none())
    label.wrong_type("needs numbers or an array, and not a " + name_of_type(number));
  if (PyComplex_Check(own.ptr()) != 0) {
    of_numbers_ = complex128;
  } else if (PyFloat_Check(own.ptr()) != 0 && of_numbers_ == int64) {
    of_numbers_ = float64;
  }
  numbers_.push_back(own);
}

void Coefficients::append_words(nb::handle number, Dtype wanted) {
  std::uint64_t words[2] = {};
  if (wanted == int64) {
    words[0] = PyLong_AsLongLong(number.ptr());
  } else {
    const Py_complex value = PyComplex_AsCComplex(number.ptr());
    std::memcpy(words, &value, sizeof words);
  }
  if (PyErr_Occurred() != nullptr) {
    PyErr_Clear();
    label.wrong_value("is too large for " + wanted.text());
  }
  words_.insert(words_.end(), words, words + wanted.bytes() / 8);
}

detail::CoefficientArgument Coefficients::over(const Shape &batch, Dtype wanted, Call &call) {
  if (broadcast(shape, batch) != batch)
    label.wrong_value("has shape " + shape.text() + ", which does not broadcast to the batch's " +
                      batch.text());
  // An array is widened only from real to complex. Any other would hide a loss of precision.
  const bool fits = dtype() == wanted || (dtype() == float64 && wanted == complex128) ||
                    (!array && dtype() == int64);
  if (!fits) label.wrong_type("is " + dtype().text() + ", but must be " + wanted.text());

  if (!array) {
    const std::size_t count = numbers_.size() <= 1 ? numbers_.size() : batch.product();
    for (std::size_t i = 0; i < count; ++i) append_words(numbers_[i % numbers_.size()], wanted);
    return {words_.data(), count > 1 ? 1 : 0};
  }
  call.admit(*array, /*may_be_on_host=*/true);
  const auto stride = common_stride(batch, broadcast_strides(shape, array->strides, batch), 0);
  if (stride && dtype() == wanted) return {array->data, *stride / wanted.bytes()};
  return {call.copy_of(*array, batch, wanted).data, 1};
}

std::vector<Dtype> lead_with(Call &call, const std::vector<Coefficients> &coefficients) {
  std::vector<Dtype> dtypes;
  for (const Coefficients &c : coefficients) {
    dtypes.push_back(c.dtype());
    if (c.array) call.consider(*c.array, /*wants_gpu=*/true);
  }
  call.consider_out();
  if (!call.has_lead())
    call.consider(Array(from_libraries("any_numpy_array")(), {call.function, "out"}));
  return dtypes;
}

}  // namespace mvr::python
