// traceLib's text: a line at the start and one at the end of each call.
#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "trace/stream.hpp"

namespace foresim::formats::tracelib {

// `path` is a file of all ranks, one rank's file, or a folder of those. `element_size` is the bytes of each
// element that a message's count stands for, or is empty if the user did not say.
std::unique_ptr<trace::Source> open(const std::filesystem::path& path, std::string_view element_size);

}  // namespace foresim::formats::tracelib
