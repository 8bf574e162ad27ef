// Exceptions that name the function and the argument.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <string>

namespace mvr::python {

namespace nb = nanobind;

struct Label {
  const char *function, *argument;
  std::int64_t position = -1;  // in a list

  [[nodiscard]] std::string name() const {
    return position < 0 ? argument : argument + ("[" + std::to_string(position) + "]");
  }

  // `complaint` follows the argument's name in a sentence.
  [[noreturn]] void wrong_type(const std::string &complaint) const {
    throw nb::type_error(sentence(complaint).c_str());
  }
  [[noreturn]] void wrong_value(const std::string &complaint) const {
    throw nb::value_error(sentence(complaint).c_str());
  }

 private:
  [[nodiscard]] std::string sentence(const std::string &complaint) const {
    return function + (": " + name() + " " + complaint);
  }
};

inline std::string name_of_type(nb::handle object) { return Py_TYPE(object.ptr())->tp_name; }

}  // namespace mvr::python
