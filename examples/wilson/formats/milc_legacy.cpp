// Two older formats that MILC still reads. Each is a short header without checksums, followed by
// the links as three rows of floats.
#include "formats/readers.hpp"

namespace wilson {
namespace {

Gauge links_after(File &file, const std::string &header, std::size_t extents_word, Endian endian) {
  const Lattice lattice = checked_lattice(file, header, extents_word, endian);
  const Encoding encoding{endian, 4, 3};
  const std::string links =
      file.read_to_end(header.size(), encoding.field_bytes(lattice), "the links");
  return decode_links(file, links, lattice, encoding);
}

}  // namespace

// The header has a magic number, four extents and two couplings.
Gauge read_milc_version_4(File &file, Endian endian) {
  return links_after(file, file.read(0, 28, "a MILC header"), 1, endian);
}

// The header has a magic number, the time, the bytes in a number, the numbers in a site, four
// extents and the order of the sites. Propagators have the same magic number.
Gauge read_fermilab(File &file, Endian endian) {
  const std::string header = file.read(0, 36, "a Fermilab header");
  const std::uint32_t bytes = word_at(header, 2, endian), numbers = word_at(header, 3, endian);
  if (bytes != 4 || numbers != 72) {
    file.fail("it holds a propagator or other field in Fermilab's format, with " +
              std::to_string(numbers) + " numbers of " + std::to_string(bytes) +
              " bytes a site, not a gauge field with 72 of 4");
  }
  if (word_at(header, 8, endian) != 0) file.fail("the sites are not in natural order");
  return links_after(file, header, 4, endian);
}

}  // namespace wilson
