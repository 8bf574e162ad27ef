// What all ranks must agree on in a call.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace mvr::detail {

// It travels as bytes.
struct Signature {
  enum class Step : std::uint8_t { check, first_index, reduction };

  // A list form signs as its strided twin does, since the layout is each rank's own.
  void set_function(const char *name);
  [[nodiscard]] std::uint64_t hash() const;
  // What sets this call apart from another, as the end of a sentence about its rank.
  [[nodiscard]] std::string describe(const Signature &other) const;

  std::uint64_t name_hash = 0;         // of the whole name
  std::array<char, 64> function{};     // the start of the name, for error messages
  std::int64_t rows = 0, columns = 0;  // count and 1, or m and k
  std::int64_t window_total = 1;
  std::int32_t accumulator_bytes = 0;
  Step step = Step::reduction;
  bool is_reproducible = false;
  bool is_started = false;    // by mvr_start
  bool is_withdrawn = false;  // it has been refused, so the rank comes only to tell the others
};

}  // namespace mvr::detail
