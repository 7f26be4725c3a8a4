// GOAL schedules, as Schedgen writes them and LogGOPSim reads them.
#pragma once

#include <filesystem>
#include <memory>

#include "trace/stream.hpp"

namespace foresim::formats::goal {

std::unique_ptr<trace::Source> open(const std::filesystem::path& path);

}  // namespace foresim::formats::goal
