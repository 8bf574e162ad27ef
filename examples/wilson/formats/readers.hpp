// The reader of each format. read_gauge() chooses among them by the first bytes of the file.
#pragma once

#include "formats/links.hpp"

namespace wilson {

Gauge read_ildg_or_scidac(File &file);
Gauge read_nersc(File &file);

// These files are in their writer's byte order, which the magic number at the start reveals.
Gauge read_milc(File &file, Endian endian);
Gauge read_milc_version_4(File &file, Endian endian);
Gauge read_fermilab(File &file, Endian endian);

}  // namespace wilson
