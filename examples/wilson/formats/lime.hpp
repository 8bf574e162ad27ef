// LIME is the container of ILDG and SciDAC files. It is a sequence of named records, of which some
// hold the binary data of a field and others describe it in XML.
#pragma once

#include <map>
#include <vector>

#include "formats/file.hpp"

namespace wilson {

constexpr std::uint32_t lime_magic = 0x456789ab;

struct LimeField {
  std::uint64_t offset = 0, bytes = 0;         // of the binary data
  std::map<std::string, std::string> records;  // the text of the other records, by their names

  // The text of an XML element in one of the records. It is empty if either is missing.
  [[nodiscard]] std::string value(const std::string &record, const std::string &element) const;
};

// There is at least one field. The binary data are not read.
std::vector<LimeField> lime_fields(File &file);

}  // namespace wilson
