// Names for contents: 128 bits of XXH3, in hexadecimal. Stored results are found by them, so they must stay
// as they are.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace foresim::sweep {

std::string fingerprint_of(const std::vector<std::string>& texts);

// Throws InputError if it cannot be read.
std::string fingerprint_of_file(const std::filesystem::path& path);

}  // namespace foresim::sweep
