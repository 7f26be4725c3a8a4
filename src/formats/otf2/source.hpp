// OTF2 archives, as Score-P, EZTrace and Foresim write them.
#pragma once

#include <filesystem>
#include <memory>

#include "trace/stream.hpp"

namespace foresim::formats::otf2 {

// `path` is the anchor file, or the folder that holds it.
std::unique_ptr<trace::Source> open(const std::filesystem::path& path);

}  // namespace foresim::formats::otf2
