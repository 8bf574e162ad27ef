// Every format stores the links in one order: site after site with x fastest, at each site the
// directions x, y, z and t, and for each direction the rows of a complex matrix.
#pragma once

#include "formats/file.hpp"
#include "gauge.hpp"

namespace wilson {

struct Encoding {
  Endian endian;
  int real_bytes;  // 4 or 8
  int rows;        // 2 or 3

  [[nodiscard]] std::size_t site_bytes() const { return std::size_t{4} * rows * 6 * real_bytes; }
  [[nodiscard]] std::uint64_t field_bytes(const Lattice &lattice) const {
    return std::uint64_t{site_bytes()} * lattice.sites();
  }
  // Takes the bytes as an array of real numbers.
  [[nodiscard]] double real_at(std::string_view bytes, std::size_t index) const;
};

// Refuses extents that are not positive, or whose links could not be counted in an int.
Lattice checked_lattice(const File &file, const std::array<std::int64_t, 4> &extents);
// The same for four words of a binary header, from `first_word` on.
Lattice checked_lattice(const File &file, std::string_view header, std::size_t first_word,
                        Endian endian);

// There must be encoding.field_bytes(lattice) bytes. A missing third row is computed in double.
Gauge decode_links(const File &file, std::string_view bytes, const Lattice &lattice,
                   const Encoding &encoding);

}  // namespace wilson
