// What the fuzzers of traces share. An input may be refused with InputError, and its replay may fail with a
// message; any other exception, a sanitizer's report or a hang is a finding.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "trace/stream.hpp"

namespace foresim::fuzz {

inline std::string_view as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

// In a folder of this process's own, which goes when it ends.
std::filesystem::path write_input(const std::string& name, std::string_view bytes);

// Stores a trace as .fsim, as a command does with an import, and returns the file.
std::filesystem::path store(trace::Source& source);

std::vector<std::vector<trace::Call>> calls_of(trace::Source& source);

// Opens the trace, stores it, reads that back, and replays it.
void try_trace(const std::filesystem::path& path, const std::string& format);

}  // namespace foresim::fuzz
