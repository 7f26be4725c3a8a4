// Paraver's traces, as Extrae writes them: a .prv or .prv.gz file, with its .pcf and .row beside it.
#pragma once

#include <filesystem>
#include <memory>

#include "trace/stream.hpp"

namespace foresim::formats::paraver {

std::unique_ptr<trace::Source> open(const std::filesystem::path& path);

}  // namespace foresim::formats::paraver
