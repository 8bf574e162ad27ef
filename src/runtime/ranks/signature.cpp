#include <runtime/ranks/signature.hpp>

#include <string_view>

namespace mvr::detail {
namespace {

// FNV-1a. std::hash need not agree between ranks that run different programs.
std::uint64_t hash_of(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

}  // namespace

void Signature::set_function(const char *name) {
  constexpr std::string_view list_ending = "_list";
  std::string_view stem = name;
  if (stem.size() > list_ending.size() &&
      stem.substr(stem.size() - list_ending.size()) == list_ending) {
    stem.remove_suffix(list_ending.size());
  }
  function = {};
  stem.copy(function.data(), function.size() - 1);
  name_hash = hash_of(stem);
}

std::uint64_t Signature::hash() const {
  return hash_of({reinterpret_cast<const char *>(this), sizeof *this});
}

std::string Signature::describe(const Signature &other) const {
  const std::string name = function.data();
  if (name_hash != other.name_hash) return "calls " + name;
  if (window_total != other.window_total) {
    return window_total == 1 ? "has no window"
                             : "has a window with total = " + std::to_string(window_total);
  }
  if (rows != other.rows || columns != other.columns) {
    if (name.rfind("mvr_block_", 0) != 0) return "has count = " + std::to_string(rows);
    return "has m = " + std::to_string(rows) + " and k = " + std::to_string(columns);
  }
  if (is_reproducible != other.is_reproducible)
    return is_reproducible ? "is in reproducible mode" : "is in the default mode";
  if (is_started != other.is_started)
    return is_started ? "has called mvr_start" : "has not called mvr_start";
  if (step == other.step)
    return "has accumulators of " + std::to_string(accumulator_bytes) + " bytes";
  if (step == Step::check) return "is in checking mode";
  if (other.step == Step::check) return "is not in checking mode";
  return step == Step::reduction ? "has stated its first index" : "has not stated its first index";
}

}  // namespace mvr::detail
