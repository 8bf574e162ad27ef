// MILC's binary format: a header of 24 words, then 72 floats a site, all in the writer's byte
// order.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "gauge.hpp"

namespace wilson {
namespace {

constexpr std::uint32_t magic = 20103;
constexpr std::size_t header_words = 24, order_word = 21, checksum_word = 22, site_words = 72;
constexpr double most_sites = 1 << 28;

// Each word is rotated by its position modulo `period`.
std::uint32_t checksum(const std::vector<std::uint32_t> &words, unsigned period) {
  std::uint32_t sum = 0;
  for (std::size_t i = 0; i < words.size(); ++i) {
    sum ^= words[i] << i % period | words[i] >> (32 - i % period) % 32;
  }
  return sum;
}

}  // namespace

Gauge read_milc(const std::string &path) {
  const auto problem = [&](const std::string &why) {
    return std::runtime_error(path + ": " + why);
  };
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(path, error);
  if (error) throw problem(error.message());
  std::ifstream file(path, std::ios::binary);
  bool swapped = false;
  const auto read = [&](std::size_t count) {
    std::vector<std::uint32_t> words(count);
    if (!file.read(reinterpret_cast<char *>(words.data()),
                   static_cast<std::streamsize>(4 * count))) {
      throw problem(file.eof() ? "cut off inside the header of a MILC gauge file"
                               : "cannot be read");
    }
    for (std::uint32_t &word : words) word = swapped ? __builtin_bswap32(word) : word;
    return words;
  };

  const std::uint32_t first = read(1)[0];
  swapped = first == __builtin_bswap32(magic);
  if (first != magic && !swapped)
    throw problem("not a MILC gauge file: it does not start with 20103");
  file.seekg(0);
  const std::vector<std::uint32_t> header = read(header_words);
  const double sites = 1.0 * header[1] * header[2] * header[3] * header[4];
  if (sites < 1 || sites > most_sites)
    throw problem("the lattice's extents in the header are out of range");
  if (header[order_word] != 0) throw problem("the sites are not in natural order");
  const std::size_t body_words = site_words * static_cast<std::size_t>(sites);
  if (const std::uintmax_t wanted = 4 * (header_words + body_words); bytes != wanted) {
    throw problem(std::string(bytes < wanted ? "cut off" : "too long") + ": it has " +
                  std::to_string(bytes) + " bytes, and its header calls for " +
                  std::to_string(wanted));
  }

  const std::vector<std::uint32_t> body = read(body_words);
  if (checksum(body, 29) != header[checksum_word] ||
      checksum(body, 31) != header[checksum_word + 1]) {
    std::fprintf(stderr, "demo: warning: %s: the checksums do not match the links\n", path.c_str());
  }
  Gauge gauge{{}, std::vector<Matrix>(body_words / 18)};
  for (int mu = 0; mu < 4; ++mu) gauge.lattice.extent[mu] = static_cast<int>(header[1 + mu]);
  for (std::size_t i = 0; i < body_words / 2; ++i) {
    float parts[2];
    std::memcpy(parts, &body[2 * i], sizeof parts);
    if (!std::isfinite(parts[0]) || !std::isfinite(parts[1])) throw problem("a link is not finite");
    gauge.links[i / 9][i % 9] = {parts[0], parts[1]};
  }
  return gauge;
}

}  // namespace wilson
