// JSON Lines: a call a line, as foresim convert writes them or as people do by hand.
#pragma once

#include <filesystem>
#include <memory>

#include "trace/stream.hpp"

namespace foresim::formats::json {

std::unique_ptr<trace::Source> open(const std::filesystem::path& path);

}  // namespace foresim::formats::json
