// Opens a trace in any format that Foresim reads. A new format is one row of the table in open.cpp.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "trace/stream.hpp"

namespace foresim::formats {

// `format` is as given to --from, as "otf2" or "tracelib:8"; when empty, the path's extension decides. A
// .fsim file gives a trace::Reader. Whatever is wrong throws InputError.
std::unique_ptr<trace::Source> open(const std::filesystem::path& path, const std::string& format);

}  // namespace foresim::formats
